package drift

import (
	"encoding/csv"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

// server is a cluster of one node in this process, with the account and the domains that the samples name.
type server struct {
	t       *testing.T
	url     string
	dataDir string
	conn    *grpc.ClientConn
	stop    func()
}

func start(t *testing.T) *server {
	ports := must(testbed.ReservePorts())
	t.Cleanup(ports.Release)
	config := node.DefaultConfig()
	config.Name = "n1"
	config.DataDir = t.TempDir()
	config.Log = slog.New(slog.DiscardHandler)
	config.HTTPAddr, config.GRPCAddr = ports.Addr(0), ports.Addr(1)
	config.ClusterAddr, config.GossipAddr = ports.Addr(2), ports.Addr(3)
	config.BootstrapExpect = 1
	config.Secrets = testbed.Secret
	config.AdminKey = testbed.AdminKey
	config.BaseURL = testbed.BaseURL
	config.CacheSize = 32 << 20
	config.MinFreeDisk = 1 << 20
	n := must(node.Start(config))

	s := &server{t: t, url: n.URL(), dataDir: config.DataDir}
	s.conn = must(grpc.NewClient(n.GRPCAddr(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	s.stop = sync.OnceFunc(func() {
		testbed.CloseConnections()
		s.check(s.conn.Close())
		s.check(n.Stop())
	})
	t.Cleanup(s.stop)
	s.check(testbed.Eventually(n.Ready))

	api := must(client.New([]string{s.url}, testbed.AdminKey))
	defer api.Close()
	_, _, err := api.CreateAccount(t.Context(), owner, link.AccountPatch{})
	s.check(err)
	for _, host := range []string{sampleDomain, otherDomain} {
		_, _, err := api.CreateDomain(t.Context(), link.DomainPatch{BaseURL: link.To("https://" + host), Editable: link.To(link.EditableAllowed)})
		s.check(err)
	}
	return s
}

func (s *server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// front is one protocol. Each call returns a link or a record, or else an object with the error.
type front struct {
	name         string
	create       func(draft object, idempotencyKey string) object
	createBatch  func(draft object, idempotencyKey string) object
	get          func(code string) object
	list         func(code string) object
	update       func(code string, patch object) object
	importRecord func(record object) object
	export       func(code string) object
}

func (s *server) fronts() []front { return []front{s.rest(), s.grpc()} }

func (s *server) send(method, path, body string, headers ...string) string {
	return must(testbed.Call(method, s.url, "/v1/"+path, body, headers...)).Body
}

func (s *server) rest() front {
	call := func(method, path string, body object, idempotencyKey string) object {
		return decode[object](s.send(method, path, encode(body), "Idempotency-Key", idempotencyKey))
	}
	read := func(path string) object { return decode[object](s.send(http.MethodGet, path, "")) }
	pathOf := func(code string) string { return "links/" + code + "?domain=" + sampleDomain }
	return front{
		name:   "REST",
		create: func(draft object, key string) object { return call(http.MethodPost, "links", draft, key) },
		createBatch: func(draft object, key string) object {
			return linkIn(first(call(http.MethodPost, "links/batch", object{"links": []object{draft}}, key), "results"))
		},
		get:    func(code string) object { return read(pathOf(code)) },
		list:   func(code string) object { return withCode(read("links?account="+owner), "links", code) },
		update: func(code string, patch object) object { return call(http.MethodPatch, pathOf(code), patch, "") },
		importRecord: func(record object) object {
			return first(call(http.MethodPost, "import", object{"records": []object{record}}, ""), "results")
		},
		export: func(code string) object { return withCode(read("export?account=*"), "records", code) },
	}
}

func (s *server) grpc() front {
	named := func(code string) object { return object{"code": code, "domain": sampleDomain} }
	return front{
		name:   "gRPC",
		create: func(draft object, key string) object { return linkIn(s.invoke("CreateLink", draft, key)) },
		createBatch: func(draft object, key string) object {
			return linkIn(first(s.invoke("BatchCreateLinks", object{"links": []object{draft}}, key), "results"))
		},
		get: func(code string) object { return linkIn(s.invoke("GetLink", named(code), "")) },
		list: func(code string) object {
			return withCode(s.invoke("ListLinks", object{"account": owner}, ""), "links", code)
		},
		update: func(code string, patch object) object {
			request := named(code)
			maps.Copy(request, patch)
			fields := skiffv1.File_skiff_v1_links_proto.Messages().ByName("UpdateLinkRequest").Fields()
			var paths []string
			for name := range patch {
				if field := fields.ByName(protoreflect.Name(name)); field != nil {
					paths = append(paths, field.JSONName())
				}
			}
			request["update_mask"] = strings.Join(paths, ",")
			return linkIn(s.invoke("UpdateLink", request, ""))
		},
		importRecord: func(record object) object {
			return first(s.invoke("ImportLinks", object{"records": []object{record}}, ""), "results")
		},
		export: func(code string) object {
			return withCode(s.invoke("ExportLinks", object{"account": link.AllAccounts}, ""), "records", code)
		},
	}
}

func (s *server) invoke(name protoreflect.Name, request object, idempotencyKey string) object {
	method := skiffv1.File_skiff_v1_links_proto.Services().ByName("LinkService").Methods().ByName(name)
	in, out := dynamicpb.NewMessage(method.Input()), dynamicpb.NewMessage(method.Output())
	if err := protojson.Unmarshal([]byte(encode(request)), in); err != nil {
		return object{"error": "not a " + method.Input().Name(), "message": err.Error()}
	}
	ctx := metadata.AppendToOutgoingContext(s.t.Context(),
		"authorization", "Bearer "+testbed.AdminKey, "idempotency-key", idempotencyKey)
	if err := s.conn.Invoke(ctx, fmt.Sprintf("/%s/%s", method.Parent().FullName(), name), in, out); err != nil {
		failure := object{"error": status.Code(err).String(), "message": err.Error()}
		for _, detail := range status.Convert(err).Details() {
			if info, ok := detail.(*errdetails.ErrorInfo); ok {
				failure["error"] = info.Reason
			}
		}
		return failure
	}
	return decode[object](string(must(protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}.Marshal(out))))
}

// exportFile returns the line or the row of a code.
func (s *server) exportFile(format, code string) object {
	file := s.send(http.MethodGet, "export/file?account=*&format="+format, "")
	var records []any
	if format == "jsonl" {
		for line := range strings.Lines(file) {
			records = append(records, decode[object](line))
		}
	} else {
		rows := must(csv.NewReader(strings.NewReader(strings.TrimPrefix(file, "\ufeff"))).ReadAll())
		for _, row := range rows[1:] {
			record := object{}
			for i, column := range rows[0] {
				record[column] = row[i]
			}
			if cell := text(record["rules"]); cell != "" {
				record["rules"] = decode[[]any](cell)
			}
			records = append(records, record)
		}
	}
	return withCode(object{"records": records}, "records", code)
}

func (s *server) importFile(file string) object {
	report := decode[object](s.send(http.MethodPost, "import/file", file))
	if problem := first(report, "problems"); text(problem["error"]) != "" {
		return problem
	}
	return report
}

// succeed ends the test if a reply is an error.
func succeed(t *testing.T, place string, reply object) object {
	t.Helper()
	if text(reply["error"]) != "" {
		t.Fatalf("%s: %v: %v", place, reply["error"], reply["message"])
	}
	return reply
}

// linkIn returns the link in a reply, or else the reply itself, which is then an error. So does first, for a list.
func linkIn(reply object) object {
	if found, ok := reply["link"].(object); ok {
		return found
	}
	return reply
}

func first(reply object, list string) object {
	if items, _ := reply[list].([]any); len(items) > 0 {
		return items[0].(object)
	}
	return reply
}

func withCode(reply object, list, code string) object {
	items, _ := reply[list].([]any)
	if i := slices.IndexFunc(items, func(item any) bool { return item.(object)["code"] == code }); i >= 0 {
		return items[i].(object)
	}
	return object{"error": "no item has the field code set to " + code, "message": encode(reply)}
}
