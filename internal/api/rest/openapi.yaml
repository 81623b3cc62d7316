openapi: 3.0.3
info:
  title: Skiff
  version: "1"
  description: Any node takes any call. An account's members, keys and audit trail are for its managers and for admins. Accounts, groups, the blocklist, settings, the cluster, backups and changes to domains are for admins. In a patch, null clears a field. A successful answer names in Skiff-Ignored the query parameters that had no effect.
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
        "200":
          description: A link was reused.
          headers: {Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Link"}}}
        "201":
          description: Done.
          headers: {Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Link"}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: ListLinks
      summary: List links, newest first.
      parameters: [{$ref: "#/components/parameters/cursor"}, {$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/tag"}, {$ref: "#/components/parameters/q"}, {$ref: "#/components/parameters/long_url"}, {$ref: "#/components/parameters/anyAccount"}, {$ref: "#/components/parameters/onlyDomain"}, {$ref: "#/components/parameters/status"}, {$ref: "#/components/parameters/created_by"}]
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
      summary: Change a link. Its destination and rules can change only if it was created editable.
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
      summary: Move a link to the bin, or remove it for good. Its code stays taken.
      parameters: [{$ref: "#/components/parameters/code"}, {$ref: "#/components/parameters/domain"}, {$ref: "#/components/parameters/permanent"}]
      responses:
        "204":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
        default: {$ref: "#/components/responses/Error"}
  /links/{code}/restore:
    post:
      operationId: RestoreLink
      summary: Bring a link back from the bin as it was. It is safe to repeat.
      parameters: [{$ref: "#/components/parameters/code"}, {$ref: "#/components/parameters/domain"}]
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Link"}}}
        default: {$ref: "#/components/responses/Error"}
  /links/{code}/history:
    get:
      operationId: GetLinkHistory
      summary: Say who changed what to what, newest first.
      parameters: [{$ref: "#/components/parameters/code"}, {$ref: "#/components/parameters/domain"}, {$ref: "#/components/parameters/cursor"}, {$ref: "#/components/parameters/limit"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/History"}}}
        default: {$ref: "#/components/responses/Error"}
  /bin:
    get:
      operationId: ListBin
      summary: List the links that can be restored, with the latest deletion first.
      parameters: [{$ref: "#/components/parameters/words"}, {$ref: "#/components/parameters/account"}, {$ref: "#/components/parameters/cursor"}, {$ref: "#/components/parameters/limit"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Bin"}}}
        default: {$ref: "#/components/responses/Error"}
  /links/{code}/qr:
    get:
      operationId: GetQRCode
      summary: Draw a link's short URL.
      parameters:
        - {$ref: "#/components/parameters/code"}
        - {$ref: "#/components/parameters/domain"}
        - {$ref: "#/components/parameters/format"}
        - {name: size, in: query, schema: {type: integer, maximum: 4096}, description: "Width and height in pixels. By default a PNG has 16 for each module."}
        - {name: margin, in: query, schema: {type: integer, minimum: 0, maximum: 16, default: 4}, description: "The blank border, in modules."}
        - {name: color, in: query, schema: {type: string, default: "000000"}, description: "Of the modules, as rrggbb."}
        - {name: background, in: query, schema: {type: string, default: ffffff}, description: "As rrggbb, or transparent."}
        - {name: level, in: query, schema: {type: string, enum: [L, M, Q, H], default: Q}, description: "Of error correction."}
      responses:
        "200":
          description: Done.
          content: {image/png: {}, image/svg+xml: {}}
        default: {$ref: "#/components/responses/Error"}
  /links/{code}/stats:
    get:
      operationId: GetLinkStats
      summary: Say how often a link was followed.
      parameters: [{$ref: "#/components/parameters/code"}, {$ref: "#/components/parameters/domain"}, {$ref: "#/components/parameters/from"}, {$ref: "#/components/parameters/to"}, {$ref: "#/components/parameters/bucket"}, {$ref: "#/components/parameters/tz"}, {$ref: "#/components/parameters/statsFormat"}, {$ref: "#/components/parameters/breakdowns"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Stats"}}, text/csv: {}}
        default: {$ref: "#/components/responses/Error"}
  /stats:
    get:
      operationId: GetStats
      summary: Say how often the links of an account, a tag or a domain were followed.
      parameters: [{$ref: "#/components/parameters/anyAccount"}, {$ref: "#/components/parameters/tag"}, {$ref: "#/components/parameters/onlyDomain"}, {$ref: "#/components/parameters/from"}, {$ref: "#/components/parameters/to"}, {$ref: "#/components/parameters/bucket"}, {$ref: "#/components/parameters/tz"}, {$ref: "#/components/parameters/statsFormat"}, {$ref: "#/components/parameters/breakdowns"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Stats"}}, text/csv: {}}
        default: {$ref: "#/components/responses/Error"}
  /stats/top:
    get:
      operationId: ListTopLinks
      summary: List the most clicked links, most first. With neither from nor to, all their clicks count.
      parameters: [{$ref: "#/components/parameters/topLimit"}, {$ref: "#/components/parameters/anyAccount"}, {$ref: "#/components/parameters/tag"}, {$ref: "#/components/parameters/onlyDomain"}, {$ref: "#/components/parameters/from"}, {$ref: "#/components/parameters/to"}, {$ref: "#/components/parameters/tz"}, {$ref: "#/components/parameters/statsFormat"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}, text/csv: {}}
        default: {$ref: "#/components/responses/Error"}
  /tags:
    get:
      operationId: ListTags
      summary: List an account's tags, with their links and clicks.
      parameters: [{$ref: "#/components/parameters/words"}, {$ref: "#/components/parameters/account"}, {$ref: "#/components/parameters/cursor"}, {$ref: "#/components/parameters/limit"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Tags"}}}
        default: {$ref: "#/components/responses/Error"}
  /tags/{tag}:
    patch:
      operationId: UpdateTag
      summary: Rename or merge a tag, turn its links off or on, or move them to another account.
      parameters: [{$ref: "#/components/parameters/tagName"}, {$ref: "#/components/parameters/account"}, {$ref: "#/components/parameters/stepLimit"}, {$ref: "#/components/parameters/cursor"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Switch"}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Progress"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: RemoveTag
      summary: Take a tag off all its links.
      parameters: [{$ref: "#/components/parameters/tagName"}, {$ref: "#/components/parameters/account"}, {$ref: "#/components/parameters/stepLimit"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Progress"}}}
        default: {$ref: "#/components/responses/Error"}
  /webhooks:
    post:
      operationId: CreateWebhook
      summary: Have events posted to a URL. Only this answer has the secret.
      parameters: [{$ref: "#/components/parameters/account"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewWebhook"}}}}
      responses:
        "201":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: ListWebhooks
      summary: List an account's webhooks, oldest first.
      parameters: [{$ref: "#/components/parameters/account"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Webhooks"}}}
        default: {$ref: "#/components/responses/Error"}
  /webhooks/{id}:
    get:
      operationId: GetWebhook
      summary: Get a webhook, with its backlog and its last delivery.
      parameters: [{$ref: "#/components/parameters/webhook"}, {$ref: "#/components/parameters/account"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: DeleteWebhook
      summary: Delete a webhook, and the events that wait for it.
      parameters: [{$ref: "#/components/parameters/webhook"}, {$ref: "#/components/parameters/account"}]
      responses:
        "204":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
        default: {$ref: "#/components/responses/Error"}
  /webhooks/{id}/test:
    post:
      operationId: TestWebhook
      summary: Post a test event, and say how that went.
      parameters: [{$ref: "#/components/parameters/webhook"}, {$ref: "#/components/parameters/account"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Delivery"}}}
        default: {$ref: "#/components/responses/Error"}
  /resolve:
    get:
      operationId: ResolveLink
      summary: Say where a short URL or a code leads, for a given visitor.
      parameters:
        - {$ref: "#/components/parameters/url"}
        - {$ref: "#/components/parameters/domain"}
        - {name: os, in: query, schema: {type: string}, description: "The visitor's system, as a rule names it."}
        - {name: device, in: query, schema: {type: string}, description: "The visitor's device, as a rule names it."}
        - {name: user_agent, in: query, schema: {type: string}, description: "Gives os and device where those are absent."}
        - {name: country, in: query, schema: {type: string}, description: "Two letters."}
        - {name: language, in: query, schema: {type: string}, description: "A language, or an Accept-Language header."}
        - {name: query, in: query, schema: {type: string}, description: "The visitor's query, in place of the URL's own."}
        - {name: at, in: query, schema: {type: string, format: date-time}, description: "The time of the visit; by default now."}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Resolution"}}}
        default: {$ref: "#/components/responses/Error"}
  /import:
    post:
      operationId: ImportLinks
      summary: Make links from up to 1,000 records, keeping their codes. It changes no link that exists, unless it is asked to.
      parameters: [{$ref: "#/components/parameters/domain"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Import"}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/ImportResults"}}}
        default: {$ref: "#/components/responses/Error"}
  /export:
    get:
      operationId: ExportLinks
      summary: List the records that an import takes, oldest first. A page may be empty.
      parameters: [{$ref: "#/components/parameters/cursor"}, {$ref: "#/components/parameters/exportLimit"}, {$ref: "#/components/parameters/tag"}, {$ref: "#/components/parameters/q"}, {$ref: "#/components/parameters/long_url"}, {$ref: "#/components/parameters/exportAccount"}, {$ref: "#/components/parameters/onlyDomain"}, {$ref: "#/components/parameters/status"}, {$ref: "#/components/parameters/created_by"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/RecordPage"}}}
        default: {$ref: "#/components/responses/Error"}
  /import/file:
    post:
      operationId: ImportFile
      summary: Import a file of up to 4 MiB from another shortener, a spreadsheet or Skiff. It is safe to send again, and answers 200 also if rows failed.
      parameters:
        - {$ref: "#/components/parameters/importDryRun"}
        - {$ref: "#/components/parameters/importAnyCase"}
        - {$ref: "#/components/parameters/importEditable"}
        - {$ref: "#/components/parameters/importForwardPath"}
        - {$ref: "#/components/parameters/importUpdate"}
        - {$ref: "#/components/parameters/importTag"}
        - {$ref: "#/components/parameters/importMapDomain"}
        - {$ref: "#/components/parameters/importDateOrder"}
        - {$ref: "#/components/parameters/importTz"}
        - {$ref: "#/components/parameters/importFormat"}
        - {$ref: "#/components/parameters/importColumn"}
        - {$ref: "#/components/parameters/importSheet"}
        - {$ref: "#/components/parameters/account"}
        - {$ref: "#/components/parameters/domain"}
      requestBody: {required: true, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/ImportSummary"}}}
        default: {$ref: "#/components/responses/Error"}
  /import/stream:
    post:
      operationId: ImportStream
      summary: Import a file of up to 256 MiB, for as long as that takes. Each line of the answer is an ImportLine.
      parameters:
        - {$ref: "#/components/parameters/importDryRun"}
        - {$ref: "#/components/parameters/importAnyCase"}
        - {$ref: "#/components/parameters/importEditable"}
        - {$ref: "#/components/parameters/importForwardPath"}
        - {$ref: "#/components/parameters/importUpdate"}
        - {$ref: "#/components/parameters/importTag"}
        - {$ref: "#/components/parameters/importMapDomain"}
        - {$ref: "#/components/parameters/importDateOrder"}
        - {$ref: "#/components/parameters/importTz"}
        - {$ref: "#/components/parameters/importFormat"}
        - {$ref: "#/components/parameters/importColumn"}
        - {$ref: "#/components/parameters/importSheet"}
        - {$ref: "#/components/parameters/account"}
        - {$ref: "#/components/parameters/domain"}
      requestBody: {required: true, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
      responses:
        "200":
          description: The file has arrived. The last line says how its import ended.
          content: {application/jsonl: {}}
        default: {$ref: "#/components/responses/Error"}

  /export/file:
    get:
      operationId: ExportFile
      summary: Stream all the links that the filters select. A failure on the way breaks the body off.
      parameters: [{$ref: "#/components/parameters/exportFormat"}, {$ref: "#/components/parameters/tag"}, {$ref: "#/components/parameters/q"}, {$ref: "#/components/parameters/long_url"}, {$ref: "#/components/parameters/exportAccount"}, {$ref: "#/components/parameters/onlyDomain"}, {$ref: "#/components/parameters/status"}, {$ref: "#/components/parameters/created_by"}]
      responses:
        "200":
          description: Done.
          content: {application/jsonl: {}, text/csv: {}}
        default: {$ref: "#/components/responses/Error"}
  /domains:
    get:
      operationId: ListDomains
      summary: List the short domains, the default one first.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Domains"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: CreateDomain
      summary: Add a short domain.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewDomain"}}}}
      responses:
        "201":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Domain"}}}
        default: {$ref: "#/components/responses/Error"}
  /domains/{name}:
    patch:
      operationId: UpdateDomain
      summary: Change a domain, but never its host.
      parameters: [{$ref: "#/components/parameters/domainName"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/DomainPatch"}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Domain"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: DeleteDomain
      summary: Remove a domain that never had a link.
      parameters: [{$ref: "#/components/parameters/domainName"}]
      responses:
        "204":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
        default: {$ref: "#/components/responses/Error"}
  /domains/{name}/files/{file}:
    put:
      operationId: PutDomainFile
      summary: Store a file of up to 128 KiB that the domain serves.
      parameters: [{$ref: "#/components/parameters/domainName"}, {$ref: "#/components/parameters/file"}]
      requestBody: {required: true, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Domain"}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: GetDomainFile
      summary: Get a file of the domain.
      parameters: [{$ref: "#/components/parameters/domainName"}, {$ref: "#/components/parameters/file"}]
      responses:
        "200":
          description: Done.
          content: {"*/*": {}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: DeleteDomainFile
      summary: Remove a file of the domain.
      parameters: [{$ref: "#/components/parameters/domainName"}, {$ref: "#/components/parameters/file"}]
      responses:
        "204":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
        default: {$ref: "#/components/responses/Error"}
  /me:
    get:
      operationId: GetIdentity
      summary: Say who the caller is.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Identity"}}}
        default: {$ref: "#/components/responses/Error"}
  /me/keys:
    post:
      operationId: CreatePersonalKey
      summary: Make a key that acts as the calling person, and ends with their membership.
      requestBody: {required: false, content: {application/json: {schema: {$ref: "#/components/schemas/NewKey"}}}}
      responses:
        "201":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/IssuedKey"}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: ListPersonalKeys
      summary: List the calling person's own keys in the account.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Keys"}}}
        default: {$ref: "#/components/responses/Error"}
  /me/keys/{id}:
    delete:
      operationId: RevokePersonalKey
      summary: Delete one of the calling person's own keys.
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "204":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
        default: {$ref: "#/components/responses/Error"}
  /sign-in-links:
    post:
      operationId: CreateSignInLink
      summary: Make a link that signs one browser in to the console, once.
      requestBody: {required: false, content: {application/json: {schema: {$ref: "#/components/schemas/Invitation"}}}}
      responses:
        "201":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/SignInLink"}}}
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
      summary: Change or suspend an account. Its manager may change only count_visitors.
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
          content: {application/json: {schema: {$ref: "#/components/schemas/IssuedKey"}}}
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
  /accounts/{account}/members:
    post:
      operationId: AddMember
      summary: Let a person in by their email.
      parameters: [{$ref: "#/components/parameters/owner"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewMember"}}}}
      responses:
        "201":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Member"}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: ListMembers
      summary: List an account's members, by name.
      parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/cursor"}, {$ref: "#/components/parameters/limit"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Members"}}}
        default: {$ref: "#/components/responses/Error"}
  /accounts/{account}/members/{member}:
    patch:
      operationId: UpdateMember
      summary: Change a member's role.
      parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/member"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/MemberPatch"}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Member"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: RemoveMember
      summary: End a person's sessions and own keys in an account.
      parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/member"}]
      responses:
        "204":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
        default: {$ref: "#/components/responses/Error"}
  /accounts/{account}/groups:
    post:
      operationId: MapGroup
      summary: Give a group of the identity provider a role in an account, or another one.
      parameters: [{$ref: "#/components/parameters/owner"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewGroup"}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Group"}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: ListGroups
      summary: List the groups that have a role in an account.
      parameters: [{$ref: "#/components/parameters/owner"}]
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Groups"}}}
        default: {$ref: "#/components/responses/Error"}
  /accounts/{account}/groups/{group}:
    delete:
      operationId: UnmapGroup
      summary: Take a group's role away.
      parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/group"}]
      responses:
        "204":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
        default: {$ref: "#/components/responses/Error"}
  /accounts/{from}/links:
    patch:
      operationId: MoveLinks
      summary: Give an account's links, or those with a tag, to another account. It is safe to repeat.
      parameters: [{$ref: "#/components/parameters/giver"}, {$ref: "#/components/parameters/tag"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Move"}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}
        default: {$ref: "#/components/responses/Error"}
  /recovery:
    post:
      operationId: RecoverAdmin
      summary: Trade a ticket from skiff key recover for an admin key.
      responses:
        "201":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/IssuedKey"}}}
        default: {$ref: "#/components/responses/Error"}
  /blocklist:
    get:
      operationId: ListBlocklist
      summary: List the blocklist.
      parameters:
        - {name: q, in: query, description: Only the entries that contain this., schema: {type: string}}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/limit"}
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
  /blocklist/try:
    post:
      operationId: TryBlocklist
      summary: List the working links of all accounts that some entries would stop. It changes nothing, and a page may be empty.
      parameters: [{$ref: "#/components/parameters/cursor"}, {$ref: "#/components/parameters/limit"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Entries"}}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}
        default: {$ref: "#/components/responses/Error"}
  /blocklist/feeds:
    post:
      operationId: CreateFeed
      summary: Have the cluster follow a published blocklist.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewFeed"}}}}
      responses:
        "201":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Feed"}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: ListFeeds
      summary: List the feeds, by name.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Feeds"}}}
        default: {$ref: "#/components/responses/Error"}
  /certificates:
    get:
      operationId: ListCertificates
      summary: List the hosts that get automatic certificates, by name.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Certificates"}}}
        default: {$ref: "#/components/responses/Error"}
  /blocklist/feeds/{name}:
    patch:
      operationId: UpdateFeed
      summary: Change a feed, or accept an update that is held back. It is then fetched at once.
      parameters: [{$ref: "#/components/parameters/feed"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/FeedPatch"}}}}
      responses:
        "200":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Feed"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: DeleteFeed
      summary: Delete a feed, and the entries that nobody else has added.
      parameters: [{$ref: "#/components/parameters/feed"}]
      responses:
        "204":
          description: Done.
          headers: {Skiff-Unconfirmed: {$ref: "#/components/headers/Skiff-Unconfirmed"}}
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
      parameters: [{$ref: "#/components/parameters/words"}, {$ref: "#/components/parameters/cursor"}, {$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/auditAccount"}]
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
    feed: {name: name, in: path, required: true, schema: {type: string}}
    code: {name: code, in: path, required: true, schema: {type: string}, description: "A slash in a code is %2F."}
    permanent: {name: permanent, in: query, schema: {type: boolean}, description: "Skip the bin, or take the link out of it for good."}
    file: {name: file, in: path, required: true, schema: {type: string}, description: "logo, favicon.ico, robots.txt, or a path under .well-known/."}
    anyAccount: {name: account, in: query, schema: {type: string}, description: "For admins; by default the caller's. * is every account."}
    tagName: {name: tag, in: path, required: true, schema: {type: string}, description: "A tag."}
    name: {name: name, in: path, required: true, schema: {type: string}, description: "An account."}
    owner: {name: account, in: path, required: true, schema: {type: string}, description: "An account."}
    id: {name: id, in: path, required: true, schema: {type: string}, description: "The id of a key."}
    member: {name: member, in: path, required: true, schema: {type: string}, description: "An id or an email."}
    group: {name: group, in: path, required: true, schema: {type: string}, description: "A slash in a group is %2F."}
    giver: {name: from, in: path, required: true, schema: {type: string}, description: "The account that has the links now."}
    created_by: {name: created_by, in: query, schema: {type: string}, description: "Only links with this created_by, in any letter case, or with this created_by_id."}
    auditAccount: {name: account, in: query, schema: {type: string}, description: "Only the events that concern this account, of which a page may be empty. A manager gets its own account's."}
    node: {name: node, in: path, required: true, schema: {type: string}, description: "A name or an id."}
    Idempotency-Key: {name: Idempotency-Key, in: header, schema: {type: string}, description: "Makes the call safe to repeat for 24 hours."}
    domain: {name: domain, in: query, schema: {type: string}, description: "By default the account's default domain, or else that of the base URL."}
    cursor: {name: cursor, in: query, schema: {type: string}, description: "The next_cursor of the page before."}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}, description: "Items on a page."}
    tag: {name: tag, in: query, schema: {type: string}, description: "Only links with this tag, in any letter case."}
    q: {name: q, in: query, schema: {type: string}, description: "Words in code, short URL, title, tags or destination. A page of a search may be empty."}
    importDryRun: {name: dry_run, in: query, schema: {type: boolean}, description: "Answer, but store nothing."}
    importAnyCase: {name: any_case, in: query, schema: {type: boolean}, description: "Let the codes match in any letter case."}
    importEditable: {name: editable, in: query, schema: {type: boolean}, description: "Make the new links editable."}
    importForwardPath: {name: forward_path, in: query, schema: {type: boolean}, description: "Make the new links forward paths."}
    importUpdate: {name: update, in: query, schema: {type: boolean}, description: "Give an editable link that exists its row's destination and rules."}
    importTag: {name: tag, in: query, schema: {type: array, items: {type: string}}, description: "Tags to add to each link."}
    importMapDomain: {name: map_domain, in: query, schema: {type: array, items: {type: string}}, description: "OLD=NEW puts the links of one host on a domain here."}
    importDateOrder: {name: date_order, in: query, schema: {type: string, enum: [dmy, mdy]}, description: "How to read a date such as 03/04/2027."}
    importTz: {name: tz, in: query, schema: {type: string}, description: "The IANA zone of the times that have no offset; by default UTC."}
    importFormat: {name: format, in: query, schema: {type: string, enum: [csv, tsv, list, json, xlsx, redirects, nginx]}, description: "By default the content tells."}
    importColumn: {name: column, in: query, schema: {type: array, items: {type: string}}, description: "FIELD=NAME says which column holds a field; without a name none does."}
    importSheet: {name: sheet, in: query, schema: {type: string}, description: "Which of a workbook's sheets to import."}
    words: {name: q, in: query, schema: {type: string}, description: "Only what has each of these words, in any letter case. A page of a search may be empty."}
    long_url: {name: long_url, in: query, schema: {type: string}, description: "Only links with exactly this destination."}
    account: {name: account, in: query, schema: {type: string}, description: "For admins; by default the caller's."}
    format: {name: format, in: query, schema: {type: string, enum: [png, svg], default: png}, description: "The kind of image."}
    url: {name: url, in: query, required: true, schema: {type: string}, description: "A short URL or a code."}
    domainName: {name: name, in: path, required: true, schema: {type: string}, description: "A domain's host, with its port if it has one."}
    onlyDomain: {name: domain, in: query, schema: {type: string}, description: "Only links on this domain."}
    status: {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}, description: "Only links that have this status now."}
    from: {name: from, in: query, schema: {type: string}, description: "An RFC 3339 time, or a date in tz. By default the span is the last seven days."}
    to: {name: to, in: query, schema: {type: string}, description: "As from. It is not included."}
    bucket: {name: bucket, in: query, schema: {type: string, enum: [minute, hour, day], default: day}, description: "The step of the series."}
    tz: {name: tz, in: query, schema: {type: string, default: UTC}, description: "An IANA time zone, in which days and hours begin."}
    statsFormat: {name: format, in: query, schema: {type: string, enum: [json, csv], default: json}, description: "csv is safe to open in a spreadsheet."}
    breakdowns: {name: breakdowns, in: query, schema: {type: boolean}, description: "With csv: every figure of the span, and not the series alone."}
    stepLimit: {name: limit, in: query, schema: {type: integer, minimum: 1}, description: "Stop after about this many links, to show progress. By default all."}
    webhook: {name: id, in: path, required: true, schema: {type: string}, description: "The id of a webhook."}
    topLimit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 10}, description: "How many links."}
    exportFormat: {name: format, in: query, schema: {type: string, enum: [jsonl, csv], default: jsonl}, description: "Only jsonl is lossless."}
    exportLimit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000}, description: "Records on a page."}
    exportAccount: {name: account, in: query, schema: {type: string}, description: "For admins; by default the caller's. * is every account, and the deleted codes."}
  schemas:
    Status: {type: string, enum: [blocked, disabled, expired, exhausted, scheduled, flagged, active], description: The first of these that applies.}
    Role: {type: string, enum: [viewer, contributor, editor, manager], description: Each has the rights of those before it.}
    Error:
      type: object
      additionalProperties: false
      required: [error, message]
      properties:
        error: {type: string}
        message: {type: string}
        suggestions: {type: array, items: {type: string}}
        columns: {type: array, items: {type: string}, description: Those of a file whose import must be told what they hold.}
    Link:
      type: object
      additionalProperties: false
      required: [code, domain, short_url, long_url, status, account, created_by, created_at, expires_at, disabled, title, tags, redirect_status, moderation, forward_query, starts_at, has_password, max_clicks, clicks_used, clicks_total, clicks_24h, editable, rules, forward_path, last_clicked_at]
      properties:
        code: {type: string}
        domain: {type: string}
        short_url: {type: string}
        long_url: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        account: {type: string}
        created_by: {type: string}
        created_by_id: {type: string, description: "The id of the person, or of the contributor's key, that made it."}
        created_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time, nullable: true}
        disabled: {type: boolean}
        title: {type: string}
        tags: {type: array, items: {type: string}}
        redirect_status: {type: integer}
        moderation: {type: string, enum: ["", flagged, blocked]}
        forward_query: {type: boolean}
        starts_at: {type: string, format: date-time, nullable: true}
        has_password: {type: boolean}
        max_clicks: {type: integer, nullable: true}
        clicks_used: {type: integer, description: How many of max_clicks are gone.}
        clicks_total: {type: integer, format: int64, description: "Clicks by people, and not by bots."}
        clicks_24h: {type: integer, format: int64}
        editable: {type: boolean, description: "Its long_url and rules can be changed. This never changes, and neither does forward_path."}
        rules: {type: array, items: {$ref: "#/components/schemas/Rule"}}
        forward_path: {type: boolean}
        last_clicked_at: {type: string, format: date-time, nullable: true, description: The minute of the latest click by a person.}
        clicks_in_span: {type: integer, format: int64, description: Only in a ranking over a span.}
    Rule:
      type: object
      additionalProperties: false
      description: Of a link's rules, the first that matches a visitor wins.
      required: [when, long_url]
      properties:
        when: {$ref: "#/components/schemas/When"}
        long_url: {type: string}
    When:
      type: object
      additionalProperties: false
      description: Every condition that is given must hold, by any one of its values.
      properties:
        os: {allOf: [{$ref: "#/components/schemas/Values"}], description: "ios, android, windows, macos or linux."}
        device: {allOf: [{$ref: "#/components/schemas/Values"}], description: "desktop, mobile, tablet, tv or console."}
        country: {allOf: [{$ref: "#/components/schemas/Values"}], description: "Two letters, such as DE."}
        language: {allOf: [{$ref: "#/components/schemas/Values"}], description: "Held against the one that the visitor prefers most. pt covers pt-BR."}
        query: {allOf: [{$ref: "#/components/schemas/Values"}], description: "name=value, or a name with any value."}
        after: {allOf: [{$ref: "#/components/schemas/Values"}], description: "An RFC 3339 time."}
        before: {allOf: [{$ref: "#/components/schemas/Values"}], description: "An RFC 3339 time."}
    Values: {oneOf: [{type: string}, {type: array, items: {type: string}}], description: An answer always has the list.}
    History:
      type: object
      additionalProperties: false
      required: [revisions]
      properties:
        revisions: {type: array, items: {$ref: "#/components/schemas/Revision"}}
        next_cursor: {type: string}
    Revision:
      type: object
      additionalProperties: false
      required: [time, account, by, action, changes]
      properties:
        time: {type: string, format: date-time}
        account: {type: string, description: Empty for the creation.}
        by: {type: string, description: "The name of a key, or of a person."}
        action: {type: string, enum: [create, change, delete, restore]}
        changes: {type: array, items: {$ref: "#/components/schemas/FieldChange"}}
    FieldChange:
      type: object
      additionalProperties: false
      description: "Values are text: a list as its JSON, and empty for none. Of a password it says only set."
      required: [field, from, to]
      properties:
        field: {type: string}
        from: {type: string}
        to: {type: string}
    Bin:
      type: object
      additionalProperties: false
      required: [deleted]
      properties:
        deleted: {type: array, items: {$ref: "#/components/schemas/DeletedLink"}}
        next_cursor: {type: string}
    DeletedLink:
      type: object
      additionalProperties: false
      required: [link, deleted_at, restorable_until]
      properties:
        link: {$ref: "#/components/schemas/Link"}
        deleted_at: {type: string, format: date-time}
        restorable_until: {type: string, format: date-time}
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
        forward_query: {type: boolean, nullable: true, description: Merge the visitor's query into the destination's.}
        starts_at: {type: string, format: date-time, nullable: true, description: Before this time the link answers 404.}
        password: {type: string, format: password, nullable: true, description: Asked of each visitor.}
        max_clicks: {type: integer, nullable: true, description: How many visitors the link lets through.}
        reuse: {type: boolean, nullable: true, description: "Return the account's working link with this destination and the same options, if there is one."}
        editable: {type: boolean, nullable: true, description: "Whether its long_url and rules can be changed. If absent, the domain decides."}
        rules: {type: array, items: {$ref: "#/components/schemas/Rule"}, nullable: true}
        forward_path: {type: boolean, nullable: true, description: Add what follows the code and a slash to the destination's path.}
        expires_in: {type: integer, nullable: true, description: "Seconds from the link's creation, in place of expires_at."}
    Patch:
      type: object
      additionalProperties: false
      properties:
        long_url: {type: string, description: Only for a link that was created editable.}
        rules: {type: array, items: {$ref: "#/components/schemas/Rule"}, nullable: true, description: Only for a link that was created editable.}
        expires_at: {type: string, format: date-time, nullable: true}
        disabled: {type: boolean, nullable: true}
        title: {type: string, nullable: true}
        tags: {type: array, items: {type: string}, nullable: true}
        moderation: {type: string, enum: ["", flagged, blocked, null], nullable: true}
        forward_query: {type: boolean, nullable: true, description: Merge the visitor's query into the destination's.}
        starts_at: {type: string, format: date-time, nullable: true, description: Before this time the link answers 404.}
        password: {type: string, format: password, nullable: true, description: Asked of each visitor.}
        max_clicks: {type: integer, nullable: true, description: How many visitors the link lets through.}
        account: {type: string, description: "For admins: moves the link, with its statistics."}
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
        reused: {type: boolean, description: The link was there before.}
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
      description: Send one of the three.
      properties:
        disabled: {type: boolean}
        name: {type: string, description: "Renames the tag. If the name is in use, the two are merged."}
        account: {type: string, description: "For admins: moves the links, with their statistics."}
    Move:
      type: object
      additionalProperties: false
      required: [account]
      properties:
        account: {type: string, description: The account that gets the links.}
    Changed:
      type: object
      additionalProperties: false
      required: [changed]
      properties:
        changed: {type: integer}
    Progress:
      type: object
      additionalProperties: false
      required: [changed]
      properties:
        changed: {type: integer, description: The links that this call changed.}
        remaining: {type: integer, format: int64, description: The links that the change has yet to reach.}
        next_cursor: {type: string, description: Absent when the change is finished.}
    Tag:
      type: object
      additionalProperties: false
      required: [name, links, clicks]
      properties:
        name: {type: string, description: It stands for every spelling that differs only in letter case.}
        links: {type: integer, format: int64}
        clicks: {type: integer, format: int64, description: "The lifetime clicks of those links, by people."}
    Tags:
      type: object
      additionalProperties: false
      required: [tags]
      properties:
        tags: {type: array, items: {$ref: "#/components/schemas/Tag"}}
        next_cursor: {type: string, description: Absent on the last page only.}
    EventType: {type: string, enum: [link.clicked, link.created, link.updated, link.deleted, link.blocked]}
    NewWebhook:
      type: object
      additionalProperties: false
      required: [url]
      properties:
        url: {type: string}
        tag: {type: string, description: "Only the events of links with this tag, in any letter case."}
        types: {type: array, items: {$ref: "#/components/schemas/EventType"}, description: By default link.clicked alone.}
    Webhook:
      type: object
      additionalProperties: false
      required: [id, account, url, tag, types, created_at, backlog, dropped, last_delivery]
      properties:
        id: {type: string}
        account: {type: string}
        url: {type: string}
        tag: {type: string}
        types: {type: array, items: {$ref: "#/components/schemas/EventType"}}
        created_at: {type: string, format: date-time}
        secret: {type: string, description: "Signs the events, as Standard Webhooks says. It is given only when the webhook is made."}
        backlog: {type: integer, format: int64, description: "The events that wait, on all nodes."}
        dropped: {type: integer, format: int64, description: The events that were lost since each node started.}
        last_delivery: {allOf: [{$ref: "#/components/schemas/Delivery"}], nullable: true}
        silent_nodes: {type: array, items: {type: string}, description: "The nodes that did not answer, and are not in these figures."}
    Webhooks:
      type: object
      additionalProperties: false
      required: [webhooks]
      properties:
        webhooks: {type: array, items: {$ref: "#/components/schemas/Webhook"}}
    Delivery:
      type: object
      additionalProperties: false
      required: [time, status, problem]
      properties:
        time: {type: string, format: date-time}
        status: {type: integer, description: "The receiver's HTTP status, or 0 if it gave none."}
        problem: {type: string, description: Empty if the receiver took the events.}
    Resolution:
      type: object
      additionalProperties: false
      required: [code, domain, long_url, status]
      properties:
        code: {type: string}
        domain: {type: string}
        long_url: {type: string, description: Empty for a link with a password or a click limit.}
        status: {$ref: "#/components/schemas/Status"}
        rule: {type: integer, description: "The rule that gives long_url, counted from 1. Absent for the link's own destination."}
        editable: {type: boolean, description: Absent for a fixed link.}
        forwarded_path: {type: string, description: "What followed the code in the URL, and is now at the end of long_url's path."}
    Stats:
      type: object
      additionalProperties: false
      required: [clicks, bot_clicks, last_7_days, tz, from, to, bucket, series, referrers, countries, devices, browsers, os]
      properties:
        clicks: {type: integer, format: int64, description: "Lifetime clicks by people."}
        bot_clicks: {type: integer, format: int64, description: "Lifetime clicks by bots, which no other figure includes."}
        last_7_days: {type: array, items: {type: integer, format: int64}, description: "The days in tz up to today, oldest first."}
        tz: {type: string}
        from: {type: string, format: date-time}
        to: {type: string, format: date-time}
        bucket: {type: string, enum: [minute, hour, day]}
        series: {type: array, items: {$ref: "#/components/schemas/Bucket"}}
        referrers: {type: array, items: {$ref: "#/components/schemas/Share"}}
        countries: {type: array, items: {$ref: "#/components/schemas/Share"}}
        devices: {type: array, items: {$ref: "#/components/schemas/Share"}}
        browsers: {type: array, items: {$ref: "#/components/schemas/Share"}}
        os: {type: array, items: {$ref: "#/components/schemas/Share"}}
        rules: {type: array, items: {$ref: "#/components/schemas/Share"}, description: "Only for a link whose rules decided a click. The names are numbers from 1, and default."}
        visitors: {type: array, items: {$ref: "#/components/schemas/Visitors"}, description: Only for an account that counts visitors.}
    Visitors:
      type: object
      additionalProperties: false
      required: [date, visitors]
      properties:
        date: {type: string, format: date, description: In UTC.}
        visitors: {type: integer, format: int64, description: An estimate.}
    Bucket:
      type: object
      additionalProperties: false
      required: [t, clicks, top_referrers]
      properties:
        t: {type: string, format: date-time, description: "When it starts."}
        clicks: {type: integer, format: int64}
        top_referrers: {type: array, items: {$ref: "#/components/schemas/Share"}}
    Share:
      type: object
      additionalProperties: false
      required: [name, clicks]
      properties:
        name: {type: string, description: "Beside real names there are direct, unknown and other."}
        clicks: {type: integer, format: int64}
    Record:
      type: object
      additionalProperties: false
      properties:
        code: {type: string, description: "Kept as it is. Without one, an import draws a new one."}
        domain: {type: string, description: "Absent for the default domain."}
        short_url: {type: string, description: "An import ignores it."}
        long_url: {type: string, description: "Required unless the code is deleted."}
        any_case: {type: boolean, description: "The code matches in any letter case."}
        deleted: {type: boolean, description: "The code answers 410 for good."}
        account: {type: string, description: "By default the caller's. Only an admin may name another."}
        created_by: {type: string}
        created_at: {type: string, format: date-time}
        starts_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
        disabled: {type: boolean}
        moderation: {type: string, enum: [flagged, blocked]}
        title: {type: string}
        tags: {type: array, items: {type: string}}
        redirect_status: {type: integer}
        forward_query: {type: boolean}
        password_hash: {type: string, description: "As Skiff exported it."}
        max_clicks: {type: integer}
        clicks_used: {type: integer}
        clicks_total: {type: integer, format: int64}
        bot_clicks_total: {type: integer, format: int64}
        import_id: {type: string, description: "Makes a record without a code safe to import again."}
        editable: {type: boolean}
        forward_path: {type: boolean}
        rules: {type: array, items: {$ref: "#/components/schemas/Rule"}}
        has_redirect_rules: {type: boolean, description: "Goes with rules. An import refuses a record that has this and none."}
    RecordPage:
      type: object
      additionalProperties: false
      required: [records]
      properties:
        records: {type: array, items: {$ref: "#/components/schemas/Record"}}
        next_cursor: {type: string}
    Import:
      type: object
      additionalProperties: false
      required: [records]
      properties:
        records: {type: array, items: {$ref: "#/components/schemas/Record"}}
        dry_run: {type: boolean, description: "Answer, but store nothing."}
        update: {type: boolean, description: "Give an editable link that exists the record's destination, and its rules if it has any."}
        earlier_aliases: {type: integer, description: "For a dry run in several calls: the aliases that the calls before would have made."}
    ImportResult:
      type: object
      additionalProperties: false
      properties:
        outcome: {type: string, enum: [created, exists, updated], description: Absent if the record was refused.}
        code: {type: string}
        short_url: {type: string}
        error: {type: string}
        message: {type: string}
    ImportResults:
      type: object
      additionalProperties: false
      required: [results]
      properties:
        results: {type: array, items: {$ref: "#/components/schemas/ImportResult"}}
    ImportSummary:
      type: object
      additionalProperties: false
      required: [format, dry_run, rows, created, existing, updated, disabled, failed, warnings, problems]
      properties:
        format: {type: string, description: What the file was taken for.}
        dry_run: {type: boolean}
        rows: {type: integer}
        created: {type: integer}
        existing: {type: integer}
        updated: {type: integer}
        disabled: {type: integer, description: Those of the created links whose protection could not be carried over.}
        failed: {type: integer}
        warnings: {type: array, items: {type: string}}
        problems: {type: array, items: {$ref: "#/components/schemas/ImportProblem"}, description: "The first 1,000."}
        columns: {type: array, items: {$ref: "#/components/schemas/ImportColumn"}, description: Only in a dry run.}
        samples: {type: array, items: {$ref: "#/components/schemas/Record"}, description: "Only in a dry run: the first links, as they were read."}
    ImportColumn:
      type: object
      additionalProperties: false
      required: [name, field, example]
      properties:
        name: {type: string}
        field: {type: string, description: Empty if the column is not imported.}
        example: {type: string}
    ImportLine:
      type: object
      description: It has one field. The last line of an answer has the report or an error.
      additionalProperties: false
      properties:
        progress: {$ref: "#/components/schemas/ImportProgress"}
        problem: {$ref: "#/components/schemas/ImportProblem"}
        report: {$ref: "#/components/schemas/ImportSummary"}
        error: {$ref: "#/components/schemas/Error"}

    ImportProgress:
      type: object
      additionalProperties: false
      required: [done, rows]
      properties:
        done: {type: integer}
        rows: {type: integer, description: 0 until the file has been read through.}
        waiting: {type: string, description: The refusal of a rate limit that the import waits out.}

    ImportProblem:
      type: object
      additionalProperties: false
      required: [line, code, message]
      properties:
        line: {type: integer}
        code: {type: string}
        error: {type: string, description: "Absent if the link was imported, but disabled, trimmed or doubtful."}
        message: {type: string}
    Domain:
      type: object
      additionalProperties: false
      required: [name, base_url, default, root_url, not_found_url, accounts, default_lifetime_seconds, reserved_words, networks, gone_url, hosts, editable, min_alias_length, alias_characters, schemes, brand_name, brand_color, files]
      properties:
        name: {type: string, description: "What calls give as their domain."}
        base_url: {type: string}
        default: {type: boolean}
        root_url: {type: string, description: "Where / leads, or empty."}
        not_found_url: {type: string, description: "Where unknown codes lead, or empty."}
        accounts: {type: array, items: {type: string}, description: "Who may create links on it. Empty is everyone."}
        default_lifetime_seconds: {type: integer, description: "For new links without an expiry. 0 is the cluster's."}
        reserved_words: {type: array, items: {type: string}, description: "Words that cannot be aliases, beside the cluster's."}
        networks: {type: array, items: {type: string}, description: "From where its links may be followed. Empty is anywhere."}
        gone_url: {type: string, description: "Where expired, disabled and used-up links lead."}
        hosts: {type: array, items: {type: string}, description: "Other hosts that lead to its links."}
        editable: {type: string, description: "Whether new links may be editable: never, allowed or default."}
        min_alias_length: {type: integer, description: "From 1 to 32 characters; 4 by default."}
        alias_characters: {type: array, items: {type: string, enum: [dots, slashes, unicode]}, description: "What aliases may also have."}
        schemes: {type: array, items: {type: string}, description: "What destinations may have beside http and https."}
        brand_name: {type: string, description: "Shown on visitors' pages."}
        brand_color: {type: string, description: "Shown on visitors' pages, as #rrggbb."}
        files: {type: array, items: {type: string}, description: "The names of those that it serves."}
    Domains:
      type: object
      additionalProperties: false
      required: [domains]
      properties:
        domains: {type: array, items: {$ref: "#/components/schemas/Domain"}}
    NewDomain:
      type: object
      additionalProperties: false
      required: [base_url]
      properties:
        base_url: {type: string}
        root_url: {type: string, nullable: true}
        not_found_url: {type: string, nullable: true}
        accounts: {type: array, items: {type: string}, nullable: true, description: "Who may create links on it. Empty is everyone."}
        default_lifetime_seconds: {type: integer, nullable: true, description: "For new links without an expiry. 0 is the cluster's."}
        reserved_words: {type: array, items: {type: string}, nullable: true, description: "Words that cannot be aliases, beside the cluster's."}
        networks: {type: array, items: {type: string}, nullable: true, description: "From where its links may be followed. Empty is anywhere."}
        gone_url: {type: string, nullable: true, description: "Where expired, disabled and used-up links lead."}
        hosts: {type: array, items: {type: string}, nullable: true, description: "Other hosts that lead to its links."}
        editable: {type: string, nullable: true, description: "Whether new links may be editable: never, allowed or default."}
        min_alias_length: {type: integer, nullable: true, description: "From 1 to 32 characters; 4 by default."}
        alias_characters: {type: array, items: {type: string, enum: [dots, slashes, unicode]}, nullable: true, description: "What aliases may also have."}
        schemes: {type: array, items: {type: string}, nullable: true, description: "What destinations may have beside http and https."}
        brand_name: {type: string, nullable: true, description: "Shown on visitors' pages."}
        brand_color: {type: string, nullable: true, description: "Shown on visitors' pages, as #rrggbb."}
    DomainPatch:
      type: object
      additionalProperties: false
      properties:
        base_url: {type: string, description: "It must keep the host."}
        root_url: {type: string, nullable: true}
        not_found_url: {type: string, nullable: true}
        accounts: {type: array, items: {type: string}, nullable: true, description: "Who may create links on it. Empty is everyone."}
        default_lifetime_seconds: {type: integer, nullable: true, description: "For new links without an expiry. 0 is the cluster's."}
        reserved_words: {type: array, items: {type: string}, nullable: true, description: "Words that cannot be aliases, beside the cluster's."}
        networks: {type: array, items: {type: string}, nullable: true, description: "From where its links may be followed. Empty is anywhere."}
        gone_url: {type: string, nullable: true, description: "Where expired, disabled and used-up links lead."}
        hosts: {type: array, items: {type: string}, nullable: true, description: "Other hosts that lead to its links."}
        editable: {type: string, nullable: true, description: "Whether new links may be editable: never, allowed or default."}
        min_alias_length: {type: integer, nullable: true, description: "From 1 to 32 characters; 4 by default."}
        alias_characters: {type: array, items: {type: string, enum: [dots, slashes, unicode]}, nullable: true, description: "What aliases may also have."}
        schemes: {type: array, items: {type: string}, nullable: true, description: "What destinations may have beside http and https."}
        brand_name: {type: string, nullable: true, description: "Shown on visitors' pages."}
        brand_color: {type: string, nullable: true, description: "Shown on visitors' pages, as #rrggbb."}
    Identity:
      type: object
      additionalProperties: false
      required: [account, key_name, admin, read_only, role, id, personal, accounts, default_domain]
      properties:
        account: {type: string}
        key_name: {type: string, description: "The name of the key, or of the person."}
        role: {$ref: "#/components/schemas/Role"}
        id: {type: string, description: The created_by_id of the links that the caller makes.}
        personal: {type: boolean, description: "Set for a person, and for a person's own key."}
        accounts: {type: array, items: {type: string}, description: Those that a person's session may act in.}
        default_domain: {type: string, description: "The account's own, or empty."}
        admin: {type: boolean}
        read_only: {type: boolean}
    Invitation:
      type: object
      additionalProperties: false
      properties:
        account: {type: string, description: "For managers and admins. With no field, the link is for the caller's own key."}
        email: {type: string, description: "The link is for this member, who is added if need be."}
        name: {type: string, description: "Without an email, the link is for a new key of this name, whose secret nobody sees."}
        role: {$ref: "#/components/schemas/Role"}
        read_only: {type: boolean}
    SignInLink:
      type: object
      additionalProperties: false
      required: [path, key_id, expires_at]
      properties:
        path: {type: string, description: "It follows the address at which the console is reached."}
        key_id: {type: string, description: "The key to revoke in order to end the link and its session. Empty in a link for a member."}
        member_id: {type: string, description: The member whom it signs in.}
        expires_at: {type: string, format: date-time}
    Account:
      type: object
      additionalProperties: false
      required: [name, admin, suspended, creates_per_minute, max_aliases, aliases, created_at, default_domain, count_visitors]
      properties:
        name: {type: string}
        admin: {type: boolean}
        suspended: {type: boolean}
        creates_per_minute: {type: integer, nullable: true}
        max_aliases: {type: integer, nullable: true}
        aliases: {type: integer}
        default_domain: {type: string, description: "What its calls mean when they name no domain. Empty is the cluster's default."}
        created_at: {type: string, format: date-time}
        count_visitors: {type: boolean, description: Its statistics estimate the visitors of each day.}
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
        default_domain: {type: string, nullable: true}
        count_visitors: {type: boolean}
    AccountPatch:
      type: object
      additionalProperties: false
      properties:
        admin: {type: boolean}
        suspended: {type: boolean}
        creates_per_minute: {type: integer, nullable: true}
        max_aliases: {type: integer, nullable: true}
        default_domain: {type: string, nullable: true}
        count_visitors: {type: boolean}
    Key:
      type: object
      additionalProperties: false
      required: [id, account, name, read_only, role, created_at]
      properties:
        id: {type: string}
        account: {type: string}
        name: {type: string}
        read_only: {type: boolean}
        created_at: {type: string, format: date-time}
        role: {$ref: "#/components/schemas/Role"}
        expires_at: {type: string, format: date-time}
        last_used_at: {type: string, format: date-time, description: The start of the hour in which it was last used.}
        member: {type: string, description: The id of the member whose own key it is.}
    IssuedKey:
      type: object
      additionalProperties: false
      required: [id, account, name, read_only, role, created_at, key]
      properties:
        id: {type: string}
        account: {type: string}
        name: {type: string}
        read_only: {type: boolean}
        created_at: {type: string, format: date-time}
        role: {$ref: "#/components/schemas/Role"}
        expires_at: {type: string, format: date-time}
        last_used_at: {type: string, format: date-time, description: The start of the hour in which it was last used.}
        member: {type: string, description: The id of the member whose own key it is.}
        key: {type: string, description: The secret. It is never shown again.}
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
        read_only: {type: boolean, description: The same as the role viewer.}
        role: {$ref: "#/components/schemas/Role"}
        expires_at: {type: string, format: date-time, nullable: true}
    Member:
      type: object
      additionalProperties: false
      required: [id, account, email, name, role, group, status]
      properties:
        id: {type: string}
        account: {type: string}
        email: {type: string, description: Empty if the provider has verified none.}
        name: {type: string, description: Shown on links and in the audit trail.}
        role: {$ref: "#/components/schemas/Role"}
        group: {type: string, description: "The group that gives the role, or empty if a manager gave it."}
        status: {type: string, enum: [added, confirmed, lapsed], description: How the person stands with the identity provider.}
        confirmed_at: {type: string, format: date-time, description: When it last vouched for them.}
    Members:
      type: object
      additionalProperties: false
      required: [members]
      properties:
        members: {type: array, items: {$ref: "#/components/schemas/Member"}}
        next_cursor: {type: string}
    NewMember:
      type: object
      additionalProperties: false
      required: [email]
      properties:
        email: {type: string}
        role: {$ref: "#/components/schemas/Role"}
    MemberPatch:
      type: object
      additionalProperties: false
      required: [role]
      properties:
        role: {$ref: "#/components/schemas/Role"}
    Group:
      type: object
      additionalProperties: false
      required: [group, account, role]
      properties:
        group: {type: string}
        account: {type: string}
        role: {$ref: "#/components/schemas/Role"}
    Groups:
      type: object
      additionalProperties: false
      required: [groups]
      properties:
        groups: {type: array, items: {$ref: "#/components/schemas/Group"}}
    NewGroup:
      type: object
      additionalProperties: false
      required: [group]
      properties:
        group: {type: string, description: Exactly as the provider's claim has it.}
        role: {$ref: "#/components/schemas/Role"}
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
      required: [base_url, code_length, code_alphabet, reserved_words, default_lifetime_seconds, max_lifetime_seconds, edge_ttl_seconds, purge_url, count_clicks, click_detail_days, audit_retention_days, compatible_paths]
      properties:
        base_url: {type: string}
        code_length: {type: integer}
        code_alphabet: {type: string}
        reserved_words: {type: array, items: {type: string}}
        default_lifetime_seconds: {type: integer}
        max_lifetime_seconds: {type: integer}
        edge_ttl_seconds: {type: integer}
        purge_url: {type: string}
        count_clicks: {type: boolean}
        click_detail_days: {type: integer, description: For how long clicks keep their minute and their breakdowns.}
        audit_retention_days: {type: integer, description: For how long the audit trail keeps an event. 0 is for good.}
        compatible_paths: {type: boolean, description: "Serves Shlink's and YOURLS's APIs also at /rest/ and /yourls-api.php."}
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
        count_clicks: {type: boolean}
        click_detail_days: {type: integer, nullable: true}
        audit_retention_days: {type: integer, nullable: true, description: Needs format level 2.}
        compatible_paths: {type: boolean, description: Needs format level 2. It is refused if a link has such a path.}
    Feed:
      type: object
      additionalProperties: false
      required: [name, host, interval_seconds, max_stopped_links, except, entries, status, checked_at, problem, unreadable_lines, held_links, held_entries]
      properties:
        name: {type: string}
        host: {type: string, description: "That of its URL, whose path and query may hold a key and are never shown."}
        interval_seconds: {type: integer}
        max_stopped_links: {type: integer, description: An update that would stop more working links is held back.}
        except: {type: array, items: {type: string}, description: The entries that are not taken from it.}
        entries: {type: integer, description: How many it has on the blocklist.}
        status: {type: string, enum: [pending, current, held, failing, leaving]}
        checked_at: {type: string, format: date-time, nullable: true, description: When it was last fetched. The rest says how that ended.}
        problem: {type: string}
        unreadable_lines: {type: integer}
        held_links: {type: integer, description: How many links a held update would stop.}
        held_entries: {type: array, items: {type: string}, description: The entries of a held update that would stop the most.}
    Feeds:
      type: object
      additionalProperties: false
      required: [feeds]
      properties:
        feeds: {type: array, items: {$ref: "#/components/schemas/Feed"}}
    NewFeed:
      type: object
      additionalProperties: false
      required: [name, url]
      properties:
        name: {type: string}
        url: {type: string}
        interval_seconds: {type: integer, description: "300 or more; by default 3,600."}
        max_stopped_links: {type: integer, description: By default 10.}
        except: {type: array, items: {type: string}}
    FeedPatch:
      type: object
      additionalProperties: false
      properties:
        url: {type: string}
        interval_seconds: {type: integer}
        max_stopped_links: {type: integer}
        except: {type: array, items: {type: string}, nullable: true}
        accept: {type: boolean, description: Lets the next update stop as many links as the one that is held back would.}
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
        url: {type: string, description: Where the node serves the API and the console. Absent if it does not answer.}
        backups: {$ref: "#/components/schemas/BackupSchedule"}

    Certificate:
      type: object
      additionalProperties: false
      required: [host, domain, status, expires_at, next_order_at, problem]
      properties:
        host: {type: string}
        domain: {type: string}
        status: {type: string, enum: [current, pending, failing, file]}
        expires_at: {type: string, format: date-time, nullable: true}
        next_order_at: {type: string, format: date-time, nullable: true, description: "When it is renewed, or tried again."}
        problem: {type: string, description: "Why the last order failed, and what to do."}

    Certificates:
      type: object
      additionalProperties: false
      required: [certificates]
      properties:
        certificates: {type: array, items: {$ref: "#/components/schemas/Certificate"}}

    BackupSchedule:
      type: object
      additionalProperties: false
      required: [to, interval_seconds, keep, last_at, failing]
      properties:
        to: {type: string}
        interval_seconds: {type: integer}
        keep: {type: integer}
        last_at: {type: string, format: date-time, nullable: true, description: When the newest backup that was read back began.}
        failing: {type: boolean, description: The node's latest work on backups failed.}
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
