openapi: 3.0.3
info:
  title: Skiff
  version: "1"
  description: Any node takes any call. Everything but links, tags and resolve is for admins. In a patch, null clears a field.
servers: [{url: /v1}, {url: /api/v1}]
security: [{key: []}]
paths:
  /links:
    post:
      operationId: CreateLink
      summary: Make a link that works on every node when the call returns.
      parameters: [{$ref: "#/components/parameters/Idempotency-Key"}, {$ref: "#/components/parameters/domain"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}}
      responses:
        "201":
          description: Done.
          headers: {Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Link"}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: ListLinks
      summary: List links, newest first.
      parameters: [{$ref: "#/components/parameters/cursor"}, {$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/tag"}, {$ref: "#/components/parameters/q"}, {$ref: "#/components/parameters/account"}, {$ref: "#/components/parameters/domain"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}
        default: {$ref: "#/components/responses/Error"}
  /links/batch:
    post:
      operationId: BatchCreateLinks
      summary: Make up to 1,000 links.
      parameters: [{$ref: "#/components/parameters/Idempotency-Key"}, {$ref: "#/components/parameters/domain"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Batch"}}}}
      responses:
        "200":
          description: Done.
          headers: {Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/BatchResults"}}}
        default: {$ref: "#/components/responses/Error"}
  /links/{code}:
    get:
      operationId: GetLink
      summary: Get a link.
      parameters: [{$ref: "#/components/parameters/code"}, {$ref: "#/components/parameters/domain"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Link"}}}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: UpdateLink
      summary: Change a link, but never its destination.
      parameters: [{$ref: "#/components/parameters/code"}, {$ref: "#/components/parameters/domain"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Patch"}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Link"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: DeleteLink
      summary: Remove a link. Its code stays taken.
      parameters: [{$ref: "#/components/parameters/code"}, {$ref: "#/components/parameters/domain"}]
      responses:
        "204":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
        default: {$ref: "#/components/responses/Error"}
  /links/{code}/qr:
    get:
      operationId: GetQRCode
      summary: Draw a link's short URL.
      parameters: [{$ref: "#/components/parameters/code"}, {$ref: "#/components/parameters/domain"}, {$ref: "#/components/parameters/format"}]
      responses:
        "200":
          description: Done.
          content: {image/png: {}, image/svg+xml: {}}
        default: {$ref: "#/components/responses/Error"}
  /tags/{tag}:
    patch:
      operationId: UpdateTag
      summary: Turn all links with a tag off or on.
      parameters: [{$ref: "#/components/parameters/tagName"}, {$ref: "#/components/parameters/account"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Switch"}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}
        default: {$ref: "#/components/responses/Error"}
  /resolve:
    get:
      operationId: ResolveLink
      summary: Say where a short URL or a code leads.
      parameters: [{$ref: "#/components/parameters/url"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Resolution"}}}
        default: {$ref: "#/components/responses/Error"}
  /accounts:
    post:
      operationId: CreateAccount
      summary: Make an account.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewAccount"}}}}
      responses:
        "201":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: ListAccounts
      summary: List the accounts.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Accounts"}}}
        default: {$ref: "#/components/responses/Error"}
  /accounts/{name}:
    get:
      operationId: GetAccount
      summary: Get an account.
      parameters: [{$ref: "#/components/parameters/name"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: UpdateAccount
      summary: Change or suspend an account.
      parameters: [{$ref: "#/components/parameters/name"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/AccountPatch"}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}
        default: {$ref: "#/components/responses/Error"}
  /accounts/{account}/keys:
    post:
      operationId: CreateKey
      summary: Make a key, whose secret is shown only here.
      parameters: [{$ref: "#/components/parameters/owner"}]
      requestBody: {required: false, content: {application/json: {schema: {$ref: "#/components/schemas/NewKey"}}}}
      responses:
        "201":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: ListKeys
      summary: List an account's keys.
      parameters: [{$ref: "#/components/parameters/owner"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Keys"}}}
        default: {$ref: "#/components/responses/Error"}
  /accounts/{account}/keys/{id}:
    delete:
      operationId: RevokeKey
      summary: Delete a key.
      parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/id"}]
      responses:
        "204":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
        default: {$ref: "#/components/responses/Error"}
  /recovery:
    post:
      operationId: RecoverAdmin
      summary: Trade a ticket from skiff key recover for an admin key.
      responses:
        "201":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}
        default: {$ref: "#/components/responses/Error"}
  /blocklist:
    get:
      operationId: ListBlocklist
      summary: List the blocklist.
      parameters: [{$ref: "#/components/parameters/cursor"}, {$ref: "#/components/parameters/limit"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Entries"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: AddToBlocklist
      summary: Block domains and URL prefixes.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Entries"}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: RemoveFromBlocklist
      summary: Take entries off the blocklist.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Entries"}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}
        default: {$ref: "#/components/responses/Error"}
  /settings:
    get:
      operationId: GetSettings
      summary: Get the cluster's settings.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Settings"}}}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: UpdateSettings
      summary: Change the cluster's settings.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SettingsPatch"}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Settings"}}}
        default: {$ref: "#/components/responses/Error"}
  /audit:
    get:
      operationId: ListAudit
      summary: List who changed what, newest first.
      parameters: [{$ref: "#/components/parameters/cursor"}, {$ref: "#/components/parameters/limit"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Events"}}}
        default: {$ref: "#/components/responses/Error"}
  /cluster:
    get:
      operationId: GetCluster
      summary: Describe every member. It needs no leader.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: {$ref: "#/components/responses/Error"}
  /cluster/verify:
    post:
      operationId: VerifyCluster
      summary: Compare a hash of every node's state.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Verification"}}}
        default: {$ref: "#/components/responses/Error"}
  /cluster/nodes/{node}:
    delete:
      operationId: RemoveNode
      summary: Take a node out for good.
      parameters: [{$ref: "#/components/parameters/node"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: {$ref: "#/components/responses/Error"}
  /cluster/transfer-leader:
    post:
      operationId: TransferLeader
      summary: Hand over leadership.
      requestBody: {required: false, content: {application/json: {schema: {$ref: "#/components/schemas/Successor"}}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: {$ref: "#/components/responses/Error"}
  /cluster/finalize-upgrade:
    post:
      operationId: FinalizeUpgrade
      summary: Raise the format level.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: {$ref: "#/components/responses/Error"}
  /cluster/unfreeze-aliases:
    post:
      operationId: UnfreezeAliases
      summary: Allow new aliases after a restore or recovery.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: {$ref: "#/components/responses/Error"}
  /backup:
    get:
      operationId: Backup
      summary: Stream a backup file. It needs no leader.
      responses:
        "200":
          description: Done.
          content: {application/octet-stream: {}}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
  responses:
    Error:
      description: A refusal. 429 and 503 come with Retry-After.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  headers:
    Skiff-Unconfirmed: {schema: {type: string}, description: The nodes that had not applied the change after a second.}
    Idempotent-Replayed: {schema: {type: boolean}, description: This is the first answer again.}
  parameters:
    code: {name: code, in: path, required: true, schema: {type: string}, description: "A slash in a code is %2F."}
    tagName: {name: tag, in: path, required: true, schema: {type: string}, description: "A tag."}
    name: {name: name, in: path, required: true, schema: {type: string}, description: "An account."}
    owner: {name: account, in: path, required: true, schema: {type: string}, description: "An account."}
    id: {name: id, in: path, required: true, schema: {type: string}, description: "The id of a key."}
    node: {name: node, in: path, required: true, schema: {type: string}, description: "A name or an id."}
    Idempotency-Key: {name: Idempotency-Key, in: header, schema: {type: string}, description: "Makes the call safe to repeat for 24 hours."}
    domain: {name: domain, in: query, schema: {type: string}, description: "By default that of the base URL."}
    cursor: {name: cursor, in: query, schema: {type: string}, description: "The next_cursor of the page before."}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}, description: "Items on a page."}
    tag: {name: tag, in: query, schema: {type: string}, description: "Only links with this tag."}
    q: {name: q, in: query, schema: {type: string}, description: "Text in code, title or destination. A page of a search may be empty."}
    account: {name: account, in: query, schema: {type: string}, description: "For admins; by default the caller's."}
    format: {name: format, in: query, schema: {type: string, enum: [png, svg], default: png}, description: "The kind of image."}
    url: {name: url, in: query, required: true, schema: {type: string}, description: "A short URL or a code."}
  schemas:
    Error:
      type: object
      additionalProperties: false
      required: [error, message]
      properties:
        error: {type: string}
        message: {type: string}
        suggestions: {type: array, items: {type: string}}
    Link:
      type: object
      additionalProperties: false
      required: [code, domain, short_url, long_url, status, account, created_by, created_at, expires_at, disabled, title, tags, redirect_status, moderation]
      properties:
        code: {type: string}
        domain: {type: string}
        short_url: {type: string}
        long_url: {type: string}
        status: {type: string, enum: [blocked, disabled, expired, flagged, active]}
        account: {type: string}
        created_by: {type: string}
        created_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time, nullable: true}
        disabled: {type: boolean}
        title: {type: string}
        tags: {type: array, items: {type: string}}
        redirect_status: {type: integer}
        moderation: {type: string}
    Draft:
      type: object
      additionalProperties: false
      required: [long_url]
      properties:
        long_url: {type: string}
        alias: {type: string, nullable: true}
        custom_alias: {type: string, nullable: true}
        expires_at: {type: string, format: date-time, nullable: true}
        title: {type: string, nullable: true}
        tags: {type: array, items: {type: string}, nullable: true}
        redirect_status: {type: integer, nullable: true}
        domain: {type: string, nullable: true}
    Patch:
      type: object
      additionalProperties: false
      properties:
        expires_at: {type: string, format: date-time, nullable: true}
        disabled: {type: boolean, nullable: true}
        title: {type: string, nullable: true}
        tags: {type: array, items: {type: string}, nullable: true}
        moderation: {type: string, nullable: true}
    Page:
      type: object
      additionalProperties: false
      required: [links]
      properties:
        links: {type: array, items: {$ref: "#/components/schemas/Link"}}
        next_cursor: {type: string}
    Batch:
      type: object
      additionalProperties: false
      required: [links]
      properties:
        links: {type: array, items: {$ref: "#/components/schemas/Draft"}}
    BatchResult:
      type: object
      additionalProperties: false
      properties:
        link: {$ref: "#/components/schemas/Link"}
        error: {type: string}
        message: {type: string}
    BatchResults:
      type: object
      additionalProperties: false
      required: [results]
      properties:
        results: {type: array, items: {$ref: "#/components/schemas/BatchResult"}}
    Switch:
      type: object
      additionalProperties: false
      required: [disabled]
      properties:
        disabled: {type: boolean}
    Changed:
      type: object
      additionalProperties: false
      required: [changed]
      properties:
        changed: {type: integer}
    Resolution:
      type: object
      additionalProperties: false
      required: [code, long_url, status]
      properties:
        code: {type: string}
        long_url: {type: string}
        status: {type: string, enum: [blocked, disabled, expired, flagged, active]}
    Account:
      type: object
      additionalProperties: false
      required: [name, admin, suspended, creates_per_minute, max_aliases, aliases, created_at]
      properties:
        name: {type: string}
        admin: {type: boolean}
        suspended: {type: boolean}
        creates_per_minute: {type: integer, nullable: true}
        max_aliases: {type: integer, nullable: true}
        aliases: {type: integer}
        created_at: {type: string, format: date-time}
    Accounts:
      type: object
      additionalProperties: false
      required: [accounts]
      properties:
        accounts: {type: array, items: {$ref: "#/components/schemas/Account"}}
    NewAccount:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string}
        admin: {type: boolean}
        suspended: {type: boolean}
        creates_per_minute: {type: integer, nullable: true}
        max_aliases: {type: integer, nullable: true}
    AccountPatch:
      type: object
      additionalProperties: false
      properties:
        admin: {type: boolean}
        suspended: {type: boolean}
        creates_per_minute: {type: integer, nullable: true}
        max_aliases: {type: integer, nullable: true}
    Key:
      type: object
      additionalProperties: false
      required: [id, account, name, read_only, created_at]
      properties:
        id: {type: string}
        account: {type: string}
        name: {type: string}
        read_only: {type: boolean}
        created_at: {type: string, format: date-time}
        key: {type: string}
    Keys:
      type: object
      additionalProperties: false
      required: [keys]
      properties:
        keys: {type: array, items: {$ref: "#/components/schemas/Key"}}
    NewKey:
      type: object
      additionalProperties: false
      properties:
        name: {type: string}
        read_only: {type: boolean}
    Entries:
      type: object
      additionalProperties: false
      required: [entries]
      properties:
        entries: {type: array, items: {type: string}}
        next_cursor: {type: string}
    Settings:
      type: object
      additionalProperties: false
      required: [base_url, code_length, code_alphabet, reserved_words, default_lifetime_seconds, max_lifetime_seconds, edge_ttl_seconds, purge_url]
      properties:
        base_url: {type: string}
        code_length: {type: integer}
        code_alphabet: {type: string}
        reserved_words: {type: array, items: {type: string}}
        default_lifetime_seconds: {type: integer}
        max_lifetime_seconds: {type: integer}
        edge_ttl_seconds: {type: integer}
        purge_url: {type: string}
    SettingsPatch:
      type: object
      additionalProperties: false
      properties:
        base_url: {type: string}
        reserved_words: {type: array, items: {type: string}, nullable: true}
        default_lifetime_seconds: {type: integer, nullable: true}
        max_lifetime_seconds: {type: integer, nullable: true}
        edge_ttl_seconds: {type: integer, nullable: true}
        purge_url: {type: string, nullable: true}
        purge_secret: {type: string, nullable: true}
    Event:
      type: object
      additionalProperties: false
      required: [time, account, key, action, target, detail]
      properties:
        time: {type: string, format: date-time}
        account: {type: string}
        key: {type: string}
        action: {type: string}
        target: {type: string}
        detail: {type: string}
    Events:
      type: object
      additionalProperties: false
      required: [events]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/Event"}}
        next_cursor: {type: string}
    Successor:
      type: object
      additionalProperties: false
      properties:
        node: {type: string}
    Cluster:
      type: object
      additionalProperties: false
      required: [id, leader, failure_tolerance, format_level, aliases_frozen, nodes]
      properties:
        id: {type: string}
        leader: {type: string}
        failure_tolerance: {type: integer}
        format_level: {type: integer}
        aliases_frozen: {type: boolean}
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
    Node:
      type: object
      additionalProperties: false
      required: [name, id, address, role, leader, status, applied_index, last_contact, version, max_format_level]
      properties:
        name: {type: string}
        id: {type: string}
        address: {type: string}
        role: {type: string, enum: [voter, joining, replica]}
        leader: {type: boolean}
        status: {type: string, enum: [healthy, lagging, unreachable]}
        applied_index: {type: integer}
        last_contact: {type: string, format: date-time, nullable: true}
        version: {type: string}
        max_format_level: {type: integer}
        problem: {type: string}
    Verification:
      type: object
      additionalProperties: false
      required: [index, equal, nodes]
      properties:
        index: {type: integer}
        equal: {type: boolean}
        nodes: {type: array, items: {$ref: "#/components/schemas/NodeHash"}}
    NodeHash:
      type: object
      additionalProperties: false
      required: [name, id, hash, records]
      properties:
        name: {type: string}
        id: {type: string}
        hash: {type: string}
        records: {type: integer}
        problem: {type: string}
