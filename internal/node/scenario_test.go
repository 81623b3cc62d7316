package node_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/skifflinks/skiff/internal/testbed"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

// object is JSON of any shape, since one table drives every call of two protocols.
type object = map[string]any

// front makes a call, and returns its reply or its error as REST would spell it.
type front func(operation, key, idempotencyKey string, request object) object

// contractErrors has the HTTP status and the gRPC code of each error.
var contractErrors = map[string]struct {
	status int
	code   codes.Code
}{
	"invalid_request": {400, codes.InvalidArgument}, "unauthenticated": {401, codes.Unauthenticated}, "forbidden": {403, codes.PermissionDenied},
	"not_found": {404, codes.NotFound}, "alias_taken": {409, codes.AlreadyExists}, "conflict": {409, codes.FailedPrecondition},
	"too_large": {413, codes.InvalidArgument}, "rate_limited": {429, codes.ResourceExhausted}, "unavailable": {503, codes.Unavailable},
	"invalid_url": {422, codes.InvalidArgument}, "blocked_domain": {422, codes.InvalidArgument}, "invalid_alias": {422, codes.InvalidArgument},
	"reserved_alias": {422, codes.InvalidArgument}, "invalid_expiry": {422, codes.InvalidArgument}, "alias_quota": {422, codes.InvalidArgument},
	"immutable_destination": {422, codes.InvalidArgument}, "idempotency_mismatch": {422, codes.InvalidArgument},
}

// TestScenarios runs the files in testdata through REST and through gRPC, on a follower. Each line is one of:
//
//	WHO[,WHO…] OPERATION REQUEST [key=IDEMPOTENCY] => REPLY [as NAME]
//	visit PATH => STATUS [CACHE-CONTROL]     on every node
//	wait DURATION
//	lose the quorum
//
// REPLY is an error word, ok, or JSON that the reply must contain. "as NAME"
// keeps its strings as $NAME.field, and makes its key a WHO. In a request,
// <N*text> repeats text, and <N,text> does so with commas between.
func TestScenarios(t *testing.T) {
	all := ""
	for _, path := range must(filepath.Glob("testdata/*.txt")) {
		script := string(must(os.ReadFile(path)))
		all += script
		for name, connect := range map[string]func(*testing.T, *member) front{"REST": restFront, "gRPC": grpcFront} {
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				nodes := startTrio(t)
				s := scenario{t: t, nodes: nodes, call: connect(t, nodes[0]), kept: map[string]string{"admin.key": testbed.AdminKey, "stranger.key": "skiff_unknown"}}
				for number, line := range strings.Split(script, "\n") {
					if line != "" && line[0] != '#' {
						s.run(fmt.Sprint(path, ":", number+1), line)
					}
				}
			})
		}
	}
	for word := range contractErrors {
		if !strings.Contains(all, "=> "+word) && !strings.Contains(all, `"error": "`+word) {
			t.Errorf("no scenario meets the error %s", word)
		}
	}
}

var repeats = regexp.MustCompile(`<(\d+)([*,])([^>]*)>`)

type scenario struct {
	t     *testing.T
	nodes trio
	call  front
	kept  map[string]string
}

func (s scenario) expand(text string) string {
	for name, value := range s.kept {
		text = strings.ReplaceAll(text, "$"+name, value)
	}
	return repeats.ReplaceAllStringFunc(text, func(match string) string {
		parts := repeats.FindStringSubmatch(match)
		return strings.Join(slices.Repeat([]string{parts[3]}, must(strconv.Atoi(parts[1]))), strings.Trim(parts[2], "*"))
	})
}

func (s scenario) run(place, line string) {
	step, want, _ := strings.Cut(s.expand(line), " => ")
	who, rest, _ := strings.Cut(strings.TrimSpace(step), " ")
	switch who {
	case "wait":
		s.nodes.advance(must(time.ParseDuration(rest)))
	case "lose":
		s.nodes[1].stop()
		s.nodes[2].stop()
	case "visit":
		for _, m := range s.nodes {
			answer := must(testbed.Visit(m.URL(), rest))
			if got := fmt.Sprint(answer.Status, " ", answer.Header.Get("Cache-Control"), " ", answer.Body); !strings.HasPrefix(got, want+" ") {
				s.t.Errorf("%s: %s gave %.60q", place, m.config.Name, got)
			}
		}
	default:
		operation, rest, _ := strings.Cut(strings.TrimSpace(rest), " ")
		request, idempotencyKey, _ := strings.Cut(rest, " key=")
		want, name, _ := strings.Cut(want, " as ")
		if want == "ok" {
			want = `{"error": null}`
		} else if want[0] != '{' {
			want = fmt.Sprintf(`{"error": %q}`, want)
		}
		for caller := range strings.SplitSeq(who, ",") {
			reply := s.call(operation, s.kept[caller+".key"], strings.TrimSpace(idempotencyKey), decode(request))
			if wanted := decode(want); !contains(reply, wanted) || (reply["error"] == nil) != (wanted["error"] == nil) {
				s.t.Errorf("%s: %s got %.600s", place, caller, must(json.Marshal(reply)))
			}
			for field, value := range reply {
				if text, ok := value.(string); ok && name != "" {
					s.kept[name+"."+field] = text
				}
			}
		}
	}
}

func decode(text string) (decoded object) {
	if err := json.Unmarshal([]byte(text), &decoded); err != nil {
		panic(fmt.Sprintf("%.200s: %v", text, err))
	}
	return decoded
}

// contains takes an absent field for null or "", as the two protocols differ in that.
func contains(got, want any) bool {
	switch want := want.(type) {
	case object:
		fields, _ := got.(object)
		return !slices.ContainsFunc(slices.Collect(maps.Keys(want)), func(name string) bool { return !contains(fields[name], want[name]) })
	case []any:
		items, ok := got.([]any)
		return ok && slices.EqualFunc(items, want, contains)
	default:
		return got == want || want == nil && got == ""
	}
}

// restFront finds each call in the node's OpenAPI document, and holds each reply against it.
func restFront(t *testing.T, m *member) front {
	document := must(openapi3.NewLoader().LoadFromData([]byte(must(testbed.Visit(m.URL(), "-/openapi.json")).Body)))
	check(t, document.Validate(t.Context()))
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
				if described.RequestBody != nil {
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
	if response == nil || answer.Body != "" && response.Value.Content[contentType] == nil {
		t.Fatalf("%s answered %d with %q, which the OpenAPI document does not describe", described.OperationID, answer.Status, contentType)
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

func grpcFront(t *testing.T, m *member) front {
	conn := must(grpc.NewClient(m.GRPCAddr(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() { _ = conn.Close() })
	return func(operation, key, idempotencyKey string, request object) object {
		method := skiffv1.File_skiff_v1_links_proto.Services().Get(0).Methods().ByName(protoreflect.Name(operation))
		if method == nil {
			method = skiffv1.File_skiff_v1_admin_proto.Services().Get(0).Methods().ByName(protoreflect.Name(operation))
		}
		in, out := dynamicpb.NewMessage(method.Input()), dynamicpb.NewMessage(method.Output())
		check(t, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(must(json.Marshal(request)), in))
		if field := method.Input().Fields().ByName("update_mask"); field != nil {
			mask := in.Mutable(field).Message()
			for name := range request {
				if name != "code" && name != "name" {
					mask.Mutable(mask.Descriptor().Fields().Get(0)).List().Append(protoreflect.ValueOfString(name))
				}
			}
		}
		ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+key, "idempotency-key", idempotencyKey)
		if err := conn.Invoke(ctx, fmt.Sprintf("/%s/%s", method.Parent().FullName(), operation), in, out); err != nil {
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
