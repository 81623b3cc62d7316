package visitor

import (
	"slices"
	"strings"

	"github.com/mileusna/useragent"
)

const (
	// maxAgent is how much of a user agent is read. Those of in-app browsers, the longest, are shorter.
	maxAgent = 512
	// maxParsed is how much of it the slower parser gets, which is enough for the platform and the engine.
	maxParsed = 256
)

// Device is a class of machine. Its numbers are stored with clicks, so new ones go at the end, up to 15.
type Device uint8

const (
	unknownDevice Device = iota
	desktop
	mobile
	tablet
	tv
	gameConsole
)

// String returns "" for an unknown device.
func (d Device) String() string {
	names := [...]string{desktop: "desktop", mobile: "mobile", tablet: "tablet", tv: "tv", gameConsole: "console"}
	if int(d) >= len(names) {
		return ""
	}
	return names[d]
}

// OS is an operating system that rules can name. Its numbers are stored with clicks, so new ones go at the end, up to 7.
type OS uint8

const (
	otherOS OS = iota
	osIOS
	osAndroid
	osWindows
	osMac
	osLinux
)

// String returns "" for any other system.
func (o OS) String() string {
	names := [...]string{osIOS: "ios", osAndroid: "android", osWindows: "windows", osMac: "macos", osLinux: "linux"}
	if int(o) >= len(names) {
		return ""
	}
	return names[o]
}

// Browser is a browser, or an app that has one inside. Its numbers are stored with
// clicks, so new ones go at the end, up to 48, the last that mentions has a bit for.
type Browser uint8

// String returns "" for an unknown browser.
func (b Browser) String() string {
	if int(b) >= len(browsers) {
		return ""
	}
	return browsers[b].name
}

// browsers is indexed by Browser. A mark is looked for in the lower-case agent, for those
// that the parser takes for the browser that they are built on. The first mark wins.
var browsers = [...]struct {
	name          string
	marks, parsed []string
}{
	{},
	{name: "Instagram", marks: []string{"instagram"}},
	{name: "Facebook", marks: []string{"fban/", "fb_iab/"}},
	{name: "TikTok", marks: []string{"bytedancewebview", "musical_ly"}},
	{name: "LinkedIn", marks: []string{"linkedinapp"}},
	{name: "Snapchat", marks: []string{"snapchat"}},
	{name: "WeChat", marks: []string{"micromessenger"}},
	{name: "LINE", marks: []string{" line/"}},
	{name: "Google app", marks: []string{" gsa/"}},
	{name: "DuckDuckGo", marks: []string{"duckduckgo/", " ddg/"}},
	{name: "Yandex", marks: []string{"yabrowser/"}},
	{name: "UC Browser", marks: []string{"ucbrowser/"}},
	{name: "Internet Explorer", marks: []string{"trident/"}, parsed: []string{useragent.InternetExplorer}},
	{name: "Chrome", parsed: []string{useragent.Chrome}},
	{name: "Safari", parsed: []string{useragent.Safari}},
	{name: "Firefox", parsed: []string{useragent.Firefox}},
	{name: "Edge", parsed: []string{useragent.Edge}},
	{name: "Opera", parsed: []string{useragent.Opera, useragent.OperaMini, useragent.OperaTouch}},
	{name: "Samsung Internet", parsed: []string{useragent.SamsungBrowser}},
	{name: "Vivaldi", parsed: []string{useragent.Vivaldi}},
	{name: "Huawei Browser", parsed: []string{"Huawei Browser"}},
	{name: "Mi Browser", parsed: []string{"Miui Browser"}},
}

func describe(agent string) Traits {
	lower := strings.ToLower(agent)
	found := words.scan(lower)
	if kind := kindOf(lower, found); kind != Person {
		return Traits{Kind: kind}
	}
	parsed := useragent.Parse(agent[:min(len(agent), maxParsed)])
	return Traits{Device: deviceOf(found, &parsed), OS: osOf(found), Browser: browserOf(found, parsed.Name)}
}

// osOf goes by words, since the parser finds no system in the agents of many apps. Systems also name those that
// they imitate or are built on: Windows Phone names Android and the iPhone, Android Linux, and iOS Mac OS X.
func osOf(found mentions) OS {
	switch {
	case found.has(otherSystem | gameMachine):
		return otherOS
	case found.has(androidSystem):
		return osAndroid
	case found.has(television):
		return otherOS
	case found.has(iOSSystem):
		return osIOS
	case found.has(windowsSystem):
		return osWindows
	case found.has(macSystem):
		return osMac
	case found.has(linuxSystem):
		return osLinux
	default:
		return otherOS
	}
}

func deviceOf(found mentions, parsed *useragent.UserAgent) Device {
	switch {
	case found.has(gameMachine):
		return gameConsole
	case found.has(television):
		return tv
	// Android's browsers say "Mobile" on phones only.
	case parsed.Tablet, parsed.IsAndroid() && strings.Contains(parsed.String, "Safari") && !found.has(phone):
		return tablet
	case parsed.Mobile:
		return mobile
	case parsed.Desktop:
		return desktop
	}
	return unknownDevice
}

func browserOf(found mentions, parsedName string) (parsed Browser) {
	for i := range browsers {
		if found.has(firstBrowser << i) {
			return Browser(i)
		}
		if slices.Contains(browsers[i].parsed, parsedName) {
			parsed = Browser(i)
		}
	}
	return parsed
}
