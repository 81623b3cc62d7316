package yourls

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/api/rest"
)

// reply has the fields of every action's answer. YOURLS gives its codes as strings.
type reply struct {
	XMLName xml.Name `json:"-" xml:"root"`
	// simple is the whole answer in the format of that name.
	simple string

	Status     string     `json:"status,omitempty" xml:"status,omitempty"`
	Code       string     `json:"code,omitempty" xml:"code,omitempty"`
	Message    string     `json:"message,omitempty" xml:"message,omitempty"`
	ErrorCode  string     `json:"errorCode,omitempty" xml:"errorCode,omitempty"`
	StatusCode string     `json:"statusCode,omitempty" xml:"statusCode,omitempty"`
	URL        *newLink   `json:"url,omitempty" xml:"url,omitempty"`
	Keyword    string     `json:"keyword,omitempty" xml:"keyword,omitempty"`
	ShortURL   string     `json:"shorturl,omitempty" xml:"shorturl,omitempty"`
	LongURL    string     `json:"longurl,omitempty" xml:"longurl,omitempty"`
	Title      *string    `json:"title,omitempty" xml:"title,omitempty"`
	Link       *linkStats `json:"link,omitempty" xml:"link,omitempty"`
	Links      numbered   `json:"links,omitempty" xml:"links,omitempty"`
	Stats      *totals    `json:"stats,omitempty" xml:"stats,omitempty"`
	DBStats    *totals    `json:"db-stats,omitempty" xml:"db-stats,omitempty"`
	Version    string     `json:"version,omitempty" xml:"version,omitempty"`
}

// newLink and linkStats have an empty IP, since Skiff stores no address.
type newLink struct {
	Keyword string `json:"keyword" xml:"keyword"`
	URL     string `json:"url" xml:"url"`
	Title   string `json:"title" xml:"title"`
	Date    string `json:"date" xml:"date"`
	IP      string `json:"ip" xml:"ip"`
}

type linkStats struct {
	ShortURL  string `json:"shorturl" xml:"shorturl"`
	URL       string `json:"url" xml:"url"`
	Title     string `json:"title" xml:"title"`
	Timestamp string `json:"timestamp" xml:"timestamp"`
	IP        string `json:"ip" xml:"ip"`
	Clicks    int64  `json:"clicks" xml:"clicks"`
}

type totals struct {
	Links  int64 `json:"total_links" xml:"total_links"`
	Clicks int64 `json:"total_clicks" xml:"total_clicks"`
}

// numbered is a list whose items are named link_1, link_2 and so on. Clients rely on their order, which a map would lose.
type numbered []linkStats

func itemName(index int) string { return "link_" + strconv.Itoa(index+1) }

func (n numbered) MarshalJSON() ([]byte, error) {
	members := make([]string, len(n))
	for i, item := range n {
		encoded, _ := json.Marshal(item) // strings and numbers always encode
		members[i] = fmt.Sprintf("%q:%s", itemName(i), encoded)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

func (n numbered) MarshalXML(encoder *xml.Encoder, start xml.StartElement) error {
	err := encoder.EncodeToken(start)
	for i, item := range n {
		err = cmp.Or(err, encoder.EncodeElement(item, xml.StartElement{Name: xml.Name{Local: itemName(i)}}))
	}
	return cmp.Or(err, encoder.EncodeToken(start.End()))
}

// failure has each of the fields in which clients look for one.
func failure(status int, message string) reply {
	code := strconv.Itoa(status)
	return reply{simple: message, Status: "fail", Message: message, ErrorCode: code, StatusCode: code}
}

// send takes any format that it does not know for simple, as YOURLS does. A client that asks for JSON in capitals relies on that.
func (r reply) send(http *fasthttp.RequestCtx, format string) {
	status, _ := strconv.Atoi(cmp.Or(r.StatusCode, "200"))
	_ = rest.SendJSON(http, status, r) // strings and numbers always encode
	switch format {
	case "json":
	case "xml":
		encoded, _ := xml.Marshal(r)
		http.SetContentType("application/xml; charset=utf-8")
		http.SetBodyString(xml.Header + string(encoded))
	default:
		http.SetContentType("text/plain; charset=utf-8")
		http.SetBodyString(r.simple)
	}
}
