package visitor

import (
	"slices"
	"strings"
)

// Kind tells people from bots. A Tool and a Crawler are both bots.
type Kind uint8

const (
	// Person is a browser, also one inside an app.
	Person Kind = iota
	// Tool is a general-purpose HTTP client, which someone runs on purpose.
	Tool
	// Crawler follows links that nobody chose to: crawlers, scanners, monitors, previews and prefetches.
	Crawler
)

func (k Kind) String() string { return [...]string{"person", "tool", "crawler"}[k] }

// What an agent may mention.
const (
	robot mentions = 1 << iota
	previewer
	lookalike
	browserPart
	compatible
	compatibleBrowser
	phone
	television
	gameMachine
	iOSSystem
	androidSystem
	windowsSystem
	macSystem
	linuxSystem
	otherSystem
	// firstBrowser and the bits above it are the marks of browsers, in their order.
	firstBrowser
)

// words are looked for in the lower-case agent.
var words = func() *lexicon {
	l := new(lexicon)
	// Robots say what they do, and whom a site's owner can write to.
	l.add(robot,
		"bot", "crawl", "spider", "slurp", "scrap", "fetch", "index", "archiv", "harvest", "extract", "parser",
		"preview", "unfurl", "embedly", "thumbnail", "screenshot", "snippet", "favicon", "externalhit", "externalagent",
		"scan", "check", "monitor", "uptime", "probe", "synthetic", "validat", "verif", "inspect", "audit", "analyz",
		"survey", "research", "feed", "rss", "proxy", "headless", "phantomjs", "selenium", "playwright", "puppeteer",
		"lighthouse", "prerender", "google-", "-google", "googleother", "pingdom",
		"http:", "https:", "www.", "mailto:", "[at]", "(at)", ".com", ".org", ".net/", ".io/", ".io)", ".ai/", ".ai)")
	// These fetch the links in messages and documents, under a name that says nothing of it.
	l.add(previewer, "whatsapp/", "mastodon/", "pleroma", "akkoma", "misskey/", "synapse", "cardyb", "iframely", "vkshare", "ms-office", "microsoft office")
	l.add(lookalike, "cubot") // a maker of phones
	// A browser names its engine, its platform or its kind.
	l.add(browserPart,
		"mozilla/", "opera", "webkit", "gecko", "browser", "lynx", "links", "w3m", "dillo", "netsurf", "midp",
		"windows", "macintosh", "mac os", "linux", "x11", "bsd", "android", "iphone", "ipad", "ios", "darwin", "symbian", "blackberry",
		"sunos", "amiga", "morphos", "beos", "haiku", "os/2", "risc os", "palm", "nokia", "brew", "tizen", "webos", "kaios")
	l.add(compatible, "compatible")
	l.add(compatibleBrowser, "msie", "trident", "konqueror", "opera", "brows")
	l.add(phone, "mobile")
	l.add(television, "smart-tv", "smarttv", "hbbtv", "googletv", "android tv", "appletv", "crkey", "roku", "bravia", "; aft")
	l.add(gameMachine, "playstation", "xbox", "nintendo")
	l.add(iOSSystem, "iphone", "ipad", "ipod", "(ios", " ios ", " ios/")
	l.add(androidSystem, "android")
	l.add(windowsSystem, "windows")
	l.add(macSystem, "macintosh", "mac os x")
	l.add(linuxSystem, "linux")
	l.add(otherSystem, "windows phone", "; cros ", "tizen", "kaios")
	for i, browser := range browsers {
		l.add(firstBrowser<<i, browser.marks...)
	}
	return l
}()

// tools are matched against the start of the lower-case agent.
var tools = []string{
	"curl", "libcurl", "pycurl", "wget", "httpie", "xh/", "aria2", "hurl/", "postmanruntime", "insomnia", "bruno-runtime",
	"go-http-client", "go-resty", "fasthttp", "python", "aiohttp", "node", "undici", "axios", "got ", "deno/", "bun/",
	"java/", "java-http-client", "apache-httpclient", "okhttp", "ktor", "dart/", "ruby", "faraday", "rest-client", "http.rb",
	"libwww-perl", "guzzlehttp", "php", "symfony", "reqwest", "ureq", "restsharp", "hackney", "k6/", "grafana k6", "apachebench", "hey/", "oha/",
}

// kindOf takes an agent in lower case. What names no browser and no tool, or nothing at all, is a Crawler,
// so that an unknown preview cannot use up a link.
func kindOf(agent string, found mentions) Kind {
	if found.has(lookalike) {
		found = words.scan(strings.ReplaceAll(agent, "cubot", ""))
	}
	switch {
	case strings.HasPrefix(agent, "node-fetch"):
		return Tool
	case found.has(robot), found.has(previewer) && !found.has(phone):
		return Crawler
	case slices.ContainsFunc(tools, func(tool string) bool { return strings.HasPrefix(agent, tool) }), strings.Contains(agent, "powershell/"):
		return Tool
	case !found.has(browserPart | television | gameMachine), found.has(compatible) && !found.has(compatibleBrowser):
		return Crawler
	}
	return Person
}
