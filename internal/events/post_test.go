package events

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/events/spool"
	"github.com/skifflinks/skiff/internal/pb"
)

// The guard is asked as the dialer would ask it. Nothing is connected to.
func TestOnlyPublicAndListedAddressesMayBeReached(t *testing.T) {
	guard := newPoster([]netip.Prefix{netip.MustParsePrefix("10.1.0.0/16"), netip.MustParsePrefix("fd00:1::/32")}, time.Now).guard
	for isAllowed, addresses := range map[bool]string{
		true: "93.184.215.14 2606:2800:21f::1 ::ffff:93.184.215.14 10.1.2.3 ::ffff:10.1.2.3 fd00:1::5",
		false: "127.0.0.1 127.9.9.9 0.0.0.0 10.2.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 224.0.0.1 255.255.255.255 " +
			":: ::1 fe80::1 fe80::1%eth0 fd00:2::1 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:7f00:1::1 2001::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if err := guard.control("tcp", net.JoinHostPort(address, "8443"), nil); (err == nil) != isAllowed {
				t.Errorf("%s gave %v", address, err)
			}
		}
	}
}

func TestANameIsCheckedAtTheConnectionAndNoRedirectIsFollowed(t *testing.T) {
	var paths []string
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		paths = append(paths, r.URL.Path)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	target := &pb.WebhookTarget{Url: strings.Replace(receiver.URL, "127.0.0.1", "localhost", 1) + "/token", Secret: "whsec_c2VjcmV0"}
	batch := spool.Batch{ID: "1", Body: []byte("{}")}
	guarded := newPoster(nil, time.Now).post(t.Context(), target, batch)
	listed := newPoster([]netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, time.Now)
	redirected := listed.post(t.Context(), target, batch)
	receiver.Close()
	if guarded.Error != errGuarded.Error() || redirected.Status != 307 || redirected.Error == "" || !slices.Equal(paths, []string{"/token"}) {
		t.Errorf("got %v and then %v, and the receiver was asked for %v", guarded, redirected, paths)
	}
}
