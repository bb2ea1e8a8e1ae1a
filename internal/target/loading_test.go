package target

import (
	"strings"
	"testing"
)

func TestLoaded(t *testing.T) {
	for _, c := range []struct{ gpu, images, want string }{
		{"sm_89", "sm_80", "sm_80"},
		{"sm_89", "sm_80 sm_86 sm_90", "sm_86"},
		{"sm_80", "sm_86 compute_86", ""},
		{"sm_90", "sm_89", ""},
		{"sm_89", "compute_89 sm_80", "sm_80"},
		{"sm_120", "compute_80 compute_90 sm_100", "compute_90"},
		{"sm_90", "sm_90 sm_90a", "sm_90a"},
		{"sm_100", "sm_90a compute_90a", ""},
		{"sm_103", "sm_100a compute_100a", ""},
		{"sm_103", "compute_100 sm_100f", "sm_100f"},
		{"sm_103", "compute_100 compute_100f", "compute_100f"},
		{"sm_120", "sm_100f compute_100f compute_100", "compute_100"},
		{"sm_101", "sm_100f compute_100f", ""},
		{"sm_87", "sm_80 compute_80", "compute_80"},
		{"sm_89", "sm_87", ""},
		{"sm_87", "sm_87", "sm_87"},
		{"gfx90a", "gfx906 gfx9-generic", ""},
		{"gfx906", "gfx9-generic gfx906", "gfx906"},
		{"gfx1151", "gfx1100 gfx11-generic", "gfx11-generic"},
		{"gfx950:xnack-", "gfx9-4-generic:xnack+", ""},
		{"gfx90a:sramecc+:xnack-", "gfx90a:xnack+ gfx90a:xnack-", "gfx90a:xnack-"},
		{"gfx90a:xnack+", "gfx90a", "gfx90a"},
		{"gfx90a", "gfx90a:xnack+", "gfx90a:xnack+"},
		{"gpu", "cpu sm_80 gpu", "gpu"},
		{"cpu", "gpu", ""},
	} {
		if got := Loaded(c.gpu, strings.Fields(c.images)); got != c.want {
			t.Errorf("of %s, %s loads %q, want %q", c.images, c.gpu, got, c.want)
		}
	}
}

func TestSharing(t *testing.T) {
	for images, want := range map[string]string{
		"sm_80 sm_82 compute_81": "sm_81",
		"sm_86":                  "sm_88 sm_89",
		"sm_90a":                 "",
		"compute_80":             "",
		"gfx12-generic gfx1200":  "gfx1201",
		"gfx90a":                 "",
	} {
		all := strings.Fields(images)
		if got := strings.Join(Sharing(all[0], all), " "); got != want {
			t.Errorf("the first of %s is shared by %q, want %q", images, got, want)
		}
	}
}
