package rest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/admission"
)

// answerList is answer for a body with a long list, and gives the same bytes. It encodes one item at a time
// and lets visitors go first in between, since a thousand links take ten milliseconds. The list is a field of the body.
func answerList[Body, Item any](c call, body *Body, field string, list *[]Item, err error) error {
	items := *list
	if err != nil || len(items) == 0 || !c.admission.HasVisitors() {
		return answer(c, body, err)
	}
	*list = []Item{}
	if err := SendJSON(c.http, fasthttp.StatusOK, body); err != nil {
		return err
	}
	opening := `"` + field + `":[`
	before, after, found := bytes.Cut(c.http.Response.Body(), []byte(opening))
	if !found {
		return fmt.Errorf("the answer has no list %q", field)
	}
	var whole bytes.Buffer
	whole.Write(before)
	whole.WriteString(opening)
	encoder := newEncoder(&whole)
	for i := range items {
		c.admission.Yield()
		if i > 0 {
			whole.WriteByte(',')
		}
		if err := encoder.Encode(&items[i]); err != nil {
			return err
		}
		whole.Truncate(whole.Len() - len("\n"))
	}
	whole.Write(after)
	c.http.Response.SetBodyRaw(whole.Bytes())
	return nil
}

func newEncoder(to io.Writer) *json.Encoder {
	encoder := json.NewEncoder(to)
	// People copy URLs out of these replies, and \u0026 is not an ampersand to them.
	encoder.SetEscapeHTML(false)
	return encoder
}

// yieldingReader lets visitors go first while a decoder scans a long body.
type yieldingReader struct {
	from      io.Reader
	admission *admission.Controller
}

func (r yieldingReader) Read(into []byte) (int, error) {
	const piece = 16 << 10
	r.admission.Yield()
	return r.from.Read(into[:min(len(into), piece)])
}
