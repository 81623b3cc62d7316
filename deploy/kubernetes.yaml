# Three nodes. Set the image, SKIFF_BASE_URL and SKIFF_TRUSTED_PROXIES; docs/deploying.md has the commands.
apiVersion: v1
kind: Service
metadata:
  name: skiff-peers
spec:
  clusterIP: None
  # No node is ready until it has found the others.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: skiff}
  ports:
    - {name: cluster, port: 7700}
    - {name: gossip, port: 7701}
    - {name: gossip-udp, port: 7701, protocol: UDP}
---
# For the ingress: links and nothing else.
apiVersion: v1
kind: Service
metadata:
  name: skiff
spec:
  selector: {app.kubernetes.io/name: skiff}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: skiff-api
spec:
  selector: {app.kubernetes.io/name: skiff}
  ports:
    - {name: api, port: 80, targetPort: api}
    - {name: grpc, port: 7702, targetPort: grpc, appProtocol: kubernetes.io/h2c}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: skiff
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: skiff}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: skiff
spec:
  replicas: 3
  serviceName: skiff-peers
  # In order, the first pod would wait for ever for the other two.
  podManagementPolicy: Parallel
  # Spaces out a rollout. Some controllers ignore it under Parallel, so the preStop hook keeps the quorum.
  minReadySeconds: 30
  selector:
    matchLabels: {app.kubernetes.io/name: skiff}
  template:
    metadata:
      labels: {app.kubernetes.io/name: skiff}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8081", prometheus.io/path: /-/metrics}
    spec:
      automountServiceAccountToken: false
      # Their variables would start with SKIFF_, as the settings do.
      enableServiceLinks: false
      # The hook's two minutes, and 45 seconds to drain and stop.
      terminationGracePeriodSeconds: 165
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels: {app.kubernetes.io/name: skiff}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: skiff}
      containers:
        - name: skiff
          image: skiff
          env:
            - {name: SKIFF_BASE_URL, value: "https://sk.example"}
            # The network of the ingress controller's pods.
            - {name: SKIFF_TRUSTED_PROXIES, value: 10.0.0.0/8}
            - {name: SKIFF_JOIN, value: skiff-peers}
            - {name: SKIFF_BOOTSTRAP_EXPECT, value: "3"}
            - {name: SKIFF_API_ADDR, value: "0.0.0.0:8081"}
            # The volume's own root belongs to root, and so cannot be made private.
            - {name: SKIFF_DATA_DIR, value: /var/lib/skiff/data}
            - {name: SKIFF_DRAIN_DELAY, value: 10s}
            - {name: SKIFF_LOG_FORMAT, value: json}
            - name: SKIFF_ADVERTISE_HOST
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - name: SKIFF_CLUSTER_SECRET
              valueFrom: {secretKeyRef: {name: skiff, key: cluster-secret}}
            - name: SKIFF_ADMIN_KEY
              valueFrom: {secretKeyRef: {name: skiff, key: admin-key}}
            - name: SKIFF_API_KEY
              valueFrom: {secretKeyRef: {name: skiff, key: admin-key}}
          ports:
            - {name: http, containerPort: 8080}
            - {name: api, containerPort: 8081}
            - {name: cluster, containerPort: 7700}
            - {name: gossip, containerPort: 7701}
            - {name: gossip-udp, containerPort: 7701, protocol: UDP}
            - {name: grpc, containerPort: 7702}
          # A restarted node is ready before it has caught up, so the next one waits for it here before it stops.
          # When the hook fails the pod stops all the same, and nothing holds up a start.
          lifecycle:
            preStop:
              exec:
                command: [/usr/bin/skiff, cluster, wait, --timeout, 2m]
          startupProbe:
            httpGet: {path: /-/healthy, port: api}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /-/healthy, port: api}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /-/ready, port: api}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/skiff}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
