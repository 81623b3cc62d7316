package visitor

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed/cases"
)

const (
	blink   = " AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 "
	windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)"
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
	android = "Mozilla/5.0 (Linux; Android 10; K)" + blink
	chrome  = windows + blink + "Safari/537.36"
)

func TestPeopleHaveADeviceAndABrowser(t *testing.T) {
	for _, c := range [][2]string{
		{chrome, "desktop Chrome"},
		{chrome + " Edg/131.0.0.0", "desktop Edge"},
		{chrome + " OPR/115.0.0.0", "desktop Opera"},
		{"Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0", "desktop Firefox"},
		{"Mozilla/5.0 (Windows NT 10.0; Trident/7.0; rv:11.0) like Gecko", "desktop Internet Explorer"},
		{iPhone + "Version/18.1 Mobile/15E148 Safari/604.1", "mobile Safari"},
		{iPhone + "Mobile/15E148 Instagram 360.0.0.30.100 (iPhone15,2; iOS 18_1; en_US; en; scale=3.00)", "mobile Instagram"},
		{iPhone + "Mobile/15E148 [FBAN/FBIOS;FBAV/490.0.0;FBDV/iPhone15,2]", "mobile Facebook"},
		{iPhone + "Mobile/15E148 [LinkedInApp]/9.30.1", "mobile LinkedIn"},
		{iPhone + "Mobile/15E148 Snapchat/13.20.0 (like Safari/8619.2.8, panda)", "mobile Snapchat"},
		{iPhone + "Mobile/15E148 Safari Line/14.20.0", "mobile LINE"},
		{iPhone + "Mobile/15E148 MicroMessenger/8.0.54 NetType/WIFI", "mobile WeChat"},
		{iPhone + "Mobile/15E148 Twitter for iPhone/10.68", "mobile "},
		{android + "Mobile Safari/537.36 musical_ly_2023 Channel/googleplay BytedanceWebview/d8a21c6", "mobile TikTok"},
		{android + "Mobile Safari/537.36 WhatsApp/2.24.25", "mobile Chrome"},
		{android + "Mobile Safari/537.36", "mobile Chrome"},
		{android + "Safari/537.36", "tablet Chrome"},
		{"Mozilla/5.0 (Linux; Android 12; CUBOT P60)" + blink + "Mobile Safari/537.36", "mobile Chrome"},
		{"Mozilla/5.0 (SMART-TV; Linux; Tizen 7.0)" + blink + "Safari/537.36", "tv Chrome"},
		{"Mozilla/5.0 (Windows NT 10.0; Xbox; Xbox One)" + blink + "Safari/537.36 Edge/44.1", "console Edge"},
		{"Lynx/2.9.0 libwww-FM/2.14", " "},
	} {
		if got := describe(c[0]); got.Kind != Person || fmt.Sprint(got.Device, " ", got.Browser) != c[1] {
			t.Errorf("%s: got %v, want a person with %q", c[0], got, c[1])
		}
	}
}

func TestASystemIsNotTakenForOneThatItMentions(t *testing.T) {
	for agent, want := range map[string]string{
		chrome: "windows",
		iPhone + "Mobile/15E148 Instagram 360.0.0.30.100":                               "ios",
		"Mozilla/5.0 (iPad; CPU OS 18_1 like Mac OS X)":                                 "ios",
		"Shop/7.1 (iOS 18.1; Scale/3.00)":                                               "ios",
		android + "Mobile Safari/537.36":                                                "android",
		"Dalvik/2.1.0 (Linux; U; Android 14; Pixel 8 Build/AP2A)":                       "android",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)" + blink:                       "macos",
		"Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0":        "linux",
		"Mozilla/5.0 (X11; CrOS x86_64 14541.0.0)" + blink:                              "",
		"Mozilla/5.0 (Windows Phone 10.0; Android 6.0.1; Microsoft; Lumia 950)" + blink: "",
		"Mozilla/5.0 (Windows NT 10.0; Xbox; Xbox One)" + blink:                         "",
		"Mozilla/5.0 (SMART-TV; Linux; Tizen 7.0)" + blink:                              "",
		android + "Mobile Safari/537.36 (compatible; Googlebot/2.1)":                    "",
	} {
		traits := describe(agent)
		if got := traits.OS.String(); got != want {
			t.Errorf("%s: got %q, want %q", agent, got, want)
		}
		if unpack(traits.pack()) != traits {
			t.Errorf("%s is not remembered as it was read", agent)
		}
	}
}

func TestPreviewsAreCrawlersAndClientsAreTools(t *testing.T) {
	for kind, agents := range map[Kind][]string{
		Tool: {
			"curl/8.11.0", "Wget/1.24.5", "HTTPie/3.2.4", "Go-http-client/1.1", "python-requests/2.32.3", "Python-urllib/3.13",
			"Python/3.13 aiohttp/3.11", "node", "node-fetch", "okhttp/4.12.0", "Mozilla/5.0 (Windows NT 10.0; en-US) PowerShell/7.4.6",
		},
		Crawler: {
			"", "facebookexternalhit/1.1", "Twitterbot/1.0", "WhatsApp/2.24.25.77 A", "TelegramBot (like TwitterBot)",
			"Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)", "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)",
			"LinkedInBot/1.0 (compatible; Mozilla/5.0; Apache-HttpClient +http://www.linkedin.com)", windows + " SkypeUriPreview Preview/0.5",
			"Mastodon/4.3.0 (http.rb/5.2.0; +https://social.example.com/)", "http.rb/5.1.1 (Mastodon/4.2.0; +https://social.example.com/)",
			"Mozilla/5.0 (compatible; Bluesky Cardyb/1.1)", "Mozilla/4.0 (compatible; ms-office; MSOffice 16)", "Viber", "never-heard-of/1.0",
			strings.Replace(chrome, "Chrome", "HeadlessChrome", 1), chrome + " (+ops@example.com)",
		},
	} {
		for _, agent := range agents {
			if got := describe(agent); got != (Traits{Kind: kind}) {
				t.Errorf("%q: got %v, want a %v", agent, got, kind)
			}
		}
	}
}

func TestKnownAgentsAreToldApart(t *testing.T) {
	for _, c := range []struct {
		file   string
		people bool
		share  float64
	}{{"crawlers.txt", false, 0.90}, {"browsers.txt", true, 0.95}} {
		agents, right := cases.Lines(t, c.file), 0
		for _, agent := range agents {
			if (describe(agent).Kind == Person) == c.people {
				right++
			}
		}
		share := float64(right) / float64(len(agents))
		if t.Logf("%s: %d of %d, %.1f%%", c.file, right, len(agents), 100*share); share < c.share {
			t.Errorf("%s: want %.0f%%", c.file, 100*c.share)
		}
	}
}

func FuzzAgent(f *testing.F) {
	f.Add(chrome)
	f.Add("Mozilla/5.0 (Linux; Android; CrOS x86_64 :")
	r := newReader(f, Config{})
	f.Fuzz(func(t *testing.T, agent string) {
		want := describe(agent[:min(len(agent), maxAgent)])
		if first, second := r.agent([]byte(agent)), r.agent([]byte(agent)); first != want || second != want {
			t.Errorf("got %v and then %v, want %v", first, second, want)
		}
	})
}

func TestStoredNumbersKeepTheirNames(t *testing.T) {
	var devices, named []string
	for i := range 256 {
		devices, named = append(devices, Device(i).String()), append(named, Browser(i).String())
	}
	for _, c := range [][2]string{
		{strings.Join(devices, ","), ",desktop,mobile,tablet,tv,console"},
		{strings.Join(named, ","), ",Instagram,Facebook,TikTok,LinkedIn,Snapchat,WeChat,LINE,Google app,DuckDuckGo,Yandex,UC Browser," +
			"Internet Explorer,Chrome,Safari,Firefox,Edge,Opera,Samsung Internet,Vivaldi,Huawei Browser,Mi Browser"},
	} {
		if got := strings.TrimRight(c[0], ","); got != c[1] {
			t.Errorf("got %s, want %s", got, c[1])
		}
	}
}
