// Short names for the types of the REST API. `make web-types` generates those from its OpenAPI document.

type Schemas = import("../openapi").components["schemas"];
type Operations = import("../openapi").operations;

/** The JSON in a request or a response, or null if it has no content. */
type Json<Message> = Message extends { content: { "application/json": infer Content } } ? Content : null;
/** What an operation takes. */
type Sent<Name extends keyof Operations> = Json<NonNullable<Operations[Name]["requestBody"]>>;
/** What an operation answers when it succeeds. */
type Reply<Name extends keyof Operations> = Promise<
  Json<Operations[Name]["responses"][Exclude<keyof Operations[Name]["responses"], "default">]>
>;

type Account = Schemas["Account"];
type AuditEvent = Schemas["Event"];
type Bucket = Schemas["Bucket"];
type BucketSize = Stats["bucket"];
type Cluster = Schemas["Cluster"];
type ClusterNode = Schemas["Node"];
type DeletedLink = Schemas["DeletedLink"];
type Delivery = Schemas["Delivery"];
type Domain = Schemas["Domain"];
type Draft = Schemas["Draft"];
type EventType = Schemas["EventType"];
type Feed = Schemas["Feed"];
type Group = Schemas["Group"];
type Identity = Schemas["Identity"];
type ImportProblem = Schemas["ImportProblem"];
type ImportReport = Schemas["ImportSummary"];
type Key = Schemas["Key"];
type Link = Schemas["Link"];
type LinkName = Pick<Link, "code" | "domain">;
/** What a new link and an edit have in common. In an edit, a zero value clears. */
type LinkOptions = Pick<Patch, Exclude<keyof Draft & keyof Patch, "long_url" | "rules">>;
type Member = Schemas["Member"];
type Moderation = Link["moderation"];
type Patch = Schemas["Patch"];
type Progress = Schemas["Progress"];
type Revision = Schemas["Revision"];
type Role = Schemas["Role"];
type Rule = Schemas["Rule"];
type Settings = Schemas["Settings"];
type Share = Schemas["Share"];
type Stats = Schemas["Stats"];
type Status = Schemas["Status"];
type Tag = Schemas["Tag"];
type Webhook = Schemas["Webhook"];

// The console's own types.

type Child = Node | string | false | null | undefined;
type Refusal = import("./lib/http.js").Refusal;
type Tone = "good" | "warning" | "danger" | "neutral" | "accent";
type Query = Record<string, string | string[]>;

/** The identity provider. */
interface Provider {
  /** Its host, or "" without single sign-on. */
  name: string;
  /** Why the last sign-on in this browser failed, or "". It is told once. */
  problem: string;
}

/** One visit to a page. */
interface View {
  me: Identity;
  /** The second segment of the address: a code, or the name of a tag, an account or a domain. */
  subject: string;
  /** Aborted when the page is left. */
  signal: AbortSignal;
  /** Aborted when whoever is signed in no longer is. */
  session: AbortSignal;
}
