package link

import (
	"strings"
	"testing"
)

func TestCheckAlias(t *testing.T) {
	for want, aliases := range map[Reason]string{
		"": "menu BigSale a_b-c 2031 ---- metrics admin-guide helpful Scunthorpe classic shitake-recipes moby-dick room-455 7175 " +
			strings.Repeat("a", MaxAliasLength),
		InvalidAlias:  "abc 2031/plan menü menu. a+b+ " + strings.Repeat("a", MaxAliasLength+1),
		ReservedAlias: "api admin Admin adm1n 4dm1n ad-min L0GIN he1p static preview Promo sh1t SHIT-sale f_u_c_k big-wh0re dick",
	} {
		for alias := range strings.FieldsSeq(aliases) {
			if got := ReasonOf(CheckAlias(alias, []string{"pr0mo"})); got != want {
				t.Errorf("%q: got %q, want %q", alias, got, want)
			}
		}
	}
}

func TestPresentable(t *testing.T) {
	for code, want := range map[string]bool{"aB3dE9x": true, "xSh1Tqq": false, "9PoRn22": false, "preview": false} {
		if Presentable(code) != want {
			t.Errorf("%q: want %t", code, want)
		}
	}
}

func TestADomainCanAllowMoreInAliases(t *testing.T) {
	rules := AliasRules{MinLength: 1, Dots: true, Slashes: true, Unicode: true, Reserved: []string{"shop"}}
	for want, aliases := range map[Reason][]string{
		"": {"h", "7", "v1.2", "team/hr", "меню", "菜单", "हिन्दी", "café", "menu-меню", strings.Repeat("é", MaxAliasLength)},
		InvalidAlias: {
			".env", "end.", "/a", "a/", "a//b", "a/../b", "a b", "🎉", "p\u0430ypal", "a\u200bb", "a\u3164", "a\ufe0f", "a%2Fb", "\xff",
			strings.Repeat("é", MaxAliasLength+1),
		},
		ReservedAlias: {"admin/login", "Sh0p/x", "V1/links", "-/x", "Robots.txt", "favicon.ico", "oh/shit.x"},
	} {
		for _, alias := range aliases {
			if got := ReasonOf(rules.Check(alias)); got != want {
				t.Errorf("%q gave %q, want %q", alias, got, want)
			}
		}
	}
}
