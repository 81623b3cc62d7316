package node_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/skifflinks/skiff/internal/test/testbed"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

func openAPIOf(t *testing.T, m *member) *openapi3.T {
	document := must(openapi3.NewLoader().LoadFromData([]byte(must(testbed.Visit(m.URL(), "-/openapi.json")).Body)))
	check(t, document.Validate(t.Context()))
	return document
}

// The calls that take or give files are REST's alone, so no scenario has them.
func TestFilesAreAsOpenAPIDescribesThem(t *testing.T) {
	m := startTrio(t)[0]
	paths := openAPIOf(t, m).Paths
	pastTheOrdinaryLimit := strings.Repeat("https://a.test/"+strings.Repeat("x", 1000)+"\n", 100)
	for _, c := range []struct{ method, described, path, body, want string }{
		{"POST", "/import/file", "/import/file", "url,alias\na.test,menu\nx:y,other\n", `{"created": 1, "failed": 1, "problems": [{"line": 3, "error": "invalid_url"}]}`},
		{"POST", "/import/file", "/import/file?dry_run=true", pastTheOrdinaryLimit, `{"dry_run": true, "rows": 100, "problems": []}`},
		{"GET", "/export/file", "/export/file", "", `{"content_type": "application/jsonl"}`},
		{"GET", "/export/file", "/export/file?format=csv", "", `{"content_type": "text/csv; charset=utf-8"}`},
		{"GET", "/links/{code}/stats", "/links/menu/stats?format=csv", "", `{"content_type": "text/csv; charset=utf-8"}`},
		{"GET", "/stats", "/stats?format=csv&breakdowns", "", `{"content_type": "text/csv; charset=utf-8"}`},
		{"GET", "/stats", "/stats?tag=", "", `{"error": "invalid_request"}`},
		{"GET", "/stats/top", "/stats/top?format=csv", "", `{"content_type": "text/csv; charset=utf-8"}`},
		{"GET", "/links/{code}/stats", "/links/menu/stats?format=xml", "", `{"error": "invalid_request"}`},
		{"GET", "/links/{code}/stats", "/links/none/stats?format=csv", "", `{"error": "not_found"}`},
	} {
		answer := must(testbed.Call(c.method, m.URL(), "/v1"+c.path, c.body))
		if reply := checkAnswer(t, paths.Value(c.described).GetOperation(c.method), answer); !contains(reply, decode(c.want)) {
			t.Errorf("%s gave %v", c.path, reply)
		}
	}
}

// restFront finds each call in the node's OpenAPI document, and holds each reply against it.
func restFront(t *testing.T, m *member) front {
	document := openAPIOf(t, m)
	return func(operation, key, idempotencyKey string, request object) object {
		for path, item := range document.Paths.Map() {
			for method, described := range item.Operations() {
				if described.OperationID != operation {
					continue
				}
				query, body := url.Values{}, ""
				for _, parameter := range described.Parameters {
					if name := parameter.Value.Name; request[name] != nil {
						if value := fmt.Sprint(request[name]); parameter.Value.In == "path" {
							path = strings.Replace(path, "{"+name+"}", url.PathEscape(value), 1)
						} else {
							query.Set(name, value)
						}
						delete(request, name)
					}
				}
				if content, isFile := request["content"].(string); isFile {
					body = string(must(base64.StdEncoding.DecodeString(content))) // as gRPC's JSON has bytes
				} else if described.RequestBody != nil {
					body = string(must(json.Marshal(request)))
				}
				answer := must(testbed.Send(method, m.URL(), "/api/v1"+path+"?"+query.Encode(), body, "Authorization", "Bearer "+key, "Idempotency-Key", idempotencyKey))
				return checkAnswer(t, described, answer)
			}
		}
		panic("the OpenAPI document lacks " + operation)
	}
}

func checkAnswer(t *testing.T, described *openapi3.Operation, answer testbed.Answer) object {
	response, contentType := described.Responses.Status(answer.Status), answer.Header.Get("Content-Type")
	if answer.Status >= 400 {
		response = described.Responses.Default()
	}
	reply := object{"content_type": contentType}
	if response == nil || answer.Body != "" && response.Value.Content.Get(contentType) == nil {
		t.Fatalf("%s answered %d with %q, which the OpenAPI document does not describe", described.OperationID, answer.Status, contentType)
	}
	if described.OperationID == "GetDomainFile" && answer.Status < 400 {
		reply["content"] = base64.StdEncoding.EncodeToString([]byte(answer.Body))
	} else if contentType == "application/json" {
		reply = decode(answer.Body)
		if err := response.Value.Content[contentType].Schema.Value.VisitJSON(reply); err != nil {
			t.Errorf("%s answered unlike the OpenAPI document: %v", described.OperationID, err)
		}
	}
	waits := answer.Status == 429 || answer.Status == 503
	if word, failed := reply["error"].(string); failed && (contractErrors[word].status != answer.Status || waits != (answer.Header.Get("Retry-After") != "")) {
		t.Errorf("%s came with status %d and the headers %v", word, answer.Status, answer.Header)
	}
	reply["replayed"] = answer.Header.Get("Idempotent-Replayed") == "true"
	return reply
}

// grpcMethods returns the methods of all of Skiff's services, by name.
func grpcMethods() map[string]protoreflect.MethodDescriptor {
	methods := map[string]protoreflect.MethodDescriptor{}
	protoregistry.GlobalFiles.RangeFilesByPackage(skiffv1.File_skiff_v1_links_proto.Package(), func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			offered := file.Services().Get(i).Methods()
			for j := range offered.Len() {
				methods[string(offered.Get(j).Name())] = offered.Get(j)
			}
		}
		return true
	})
	return methods
}

// invoke gives the first message of a stream.
func invoke(ctx context.Context, conn *grpc.ClientConn, method protoreflect.MethodDescriptor, in, out *dynamicpb.Message) error {
	name := fmt.Sprintf("/%s/%s", method.Parent().FullName(), method.Name())
	if !method.IsStreamingServer() {
		return conn.Invoke(ctx, name, in, out)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream := must(conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, name))
	_ = stream.SendMsg(in) // the next call says why this failed
	_ = stream.CloseSend()
	return stream.RecvMsg(out)
}

func grpcFront(t *testing.T, m *member) front {
	conn := must(grpc.NewClient(m.GRPCAddr(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() { _ = conn.Close() })
	return func(operation, key, idempotencyKey string, request object) object {
		method := grpcMethods()[operation]
		in, out := dynamicpb.NewMessage(method.Input()), dynamicpb.NewMessage(method.Output())
		check(t, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(must(json.Marshal(request)), in))
		if field := method.Input().Fields().ByName("update_mask"); field != nil {
			mask := in.Mutable(field).Message()
			for name := range request {
				if name != "code" && name != "name" && name != "domain" {
					mask.Mutable(mask.Descriptor().Fields().Get(0)).List().Append(protoreflect.ValueOfString(name))
				}
			}
		}
		ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+key, "idempotency-key", idempotencyKey)
		if err := invoke(ctx, conn, method, in, out); err != nil {
			failure := status.Convert(err)
			info := failure.Details()[0].(*errdetails.ErrorInfo)
			if waits := failure.Code() == codes.ResourceExhausted || failure.Code() == codes.Unavailable; contractErrors[info.Reason].code != failure.Code() || waits != (len(failure.Details()) == 2) {
				t.Errorf("%s came with %v", info.Reason, failure.Proto())
			}
			return decode(string(must(json.Marshal(object{"error": info.Reason, "message": failure.Message(), "suggestions": strings.Split(info.Metadata["suggestions"], ",")}))))
		}
		reply := decode(string(must(protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}.Marshal(out))))
		// REST sends the resource itself, where gRPC sends a response that holds it.
		for _, value := range maps.Clone(reply) {
			if resource, ok := value.(object); ok {
				maps.Copy(reply, resource)
			}
		}
		return reply
	}
}
