// What the REST API exchanges, as far as the console uses it. The Go package link is the source.

type Status = "active" | "scheduled" | "disabled" | "expired" | "exhausted" | "flagged" | "blocked";
type Moderation = "" | "flagged" | "blocked";

interface Identity {
  account: string;
  key_name: string;
  admin: boolean;
  read_only: boolean;
}

interface LinkName {
  code: string;
  domain: string;
}

interface Link extends LinkName {
  short_url: string;
  long_url: string;
  status: Status;
  account: string;
  created_by: string;
  created_at: string;
  expires_at: string | null;
  starts_at: string | null;
  disabled: boolean;
  title: string;
  tags: string[] | null;
  redirect_status: number;
  moderation: Moderation;
  forward_query: boolean;
  has_password: boolean;
  max_clicks: number | null;
  clicks_used: number;
  clicks_total: number;
  clicks_24h: number;
}

/** What a new link and an edit have in common. In an edit, a zero value clears. */
interface LinkOptions {
  title?: string;
  tags?: string[];
  expires_at?: string;
  starts_at?: string;
  password?: string;
  max_clicks?: number;
  forward_query?: boolean;
}

interface Draft extends LinkOptions {
  long_url: string;
  alias: string;
  domain: string;
  redirect_status: number;
}

interface Patch extends LinkOptions {
  disabled?: boolean;
  moderation?: Moderation;
}

interface Share {
  name: string;
  clicks: number;
}

interface Bucket {
  t: string;
  clicks: number;
}

type BucketSize = "minute" | "hour" | "day";

interface Stats {
  clicks: number;
  bot_clicks: number;
  bucket: BucketSize;
  series: Bucket[];
  referrers: Share[] | null;
  countries: Share[] | null;
  devices: Share[] | null;
  browsers: Share[] | null;
}

interface AccountOptions {
  admin: boolean;
  creates_per_minute: number | null;
  max_aliases: number | null;
}

interface Account extends AccountOptions {
  name: string;
  suspended: boolean;
  aliases: number;
  created_at: string;
}

interface Key {
  id: string;
  name: string;
  read_only: boolean;
  created_at: string;
}

interface SignInLink {
  path: string;
  expires_at: string;
}

interface DomainPatch {
  base_url: string;
  root_url: string;
  not_found_url: string;
}

interface Domain extends DomainPatch {
  name: string;
  default: boolean;
}

interface AuditEvent {
  time: string;
  account: string;
  key: string;
  action: string;
  target: string;
  detail: string;
}

interface ClusterNode {
  name: string;
  address: string;
  role: "voter" | "joining" | "replica";
  leader: boolean;
  status: "healthy" | "lagging" | "unreachable";
  applied_index: number;
  last_contact: string | null;
  version: string;
  problem?: string;
}

interface Cluster {
  leader: string;
  failure_tolerance: number;
  aliases_frozen: boolean;
  nodes: ClusterNode[];
}

interface ImportReport {
  format: string;
  dry_run: boolean;
  rows: number;
  created: number;
  existing: number;
  disabled: number;
  failed: number;
  warnings: string[] | null;
  problems: { line: number; code: string; message: string }[] | null;
}

// The console's own types.

type Child = Node | string | false | null | undefined;
type Tone = "good" | "warning" | "danger" | "neutral" | "accent";
type Query = Record<string, string | string[]>;

/** One visit to a page. */
interface View {
  me: Identity;
  /** The second segment of the address: a code, or an account's name. */
  subject: string;
  query: URLSearchParams;
  /** Aborted when the page is left. */
  signal: AbortSignal;
}
