package host

import (
	"math"
	"testing"
	"testing/fstest"
)

func systemWith(membership string, files map[string]string) fstest.MapFS {
	system := fstest.MapFS{"proc/self/cgroup": {Data: []byte(membership)}}
	for name, text := range files {
		system["sys/fs/cgroup/"+name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return system
}

func TestCPULimit(t *testing.T) {
	for _, test := range []struct {
		name, membership string
		files            map[string]string
		want             float64
	}{
		{"no cgroups", "", nil, 0},
		{"no limit", "0::/\n", map[string]string{"cpu.max": "max 100000"}, 0},
		{"a container", "0::/\n", map[string]string{"cpu.max": "50000 100000"}, 0.5},
		{"a service", "0::/a/b\n", map[string]string{"a/b/cpu.max": "150000 100000", "c/cpu.max": "1 2"}, 1.5},
		{"a lower parent", "0::/a/b\n", map[string]string{"a/b/cpu.max": "3000 1000", "a/cpu.max": "1000 1000"}, 1},
		{"version 1 in a container", "3:cpuset:/\n2:cpu,cpuacct:/docker/f00\n",
			map[string]string{"cpu/cpu.cfs_quota_us": "25000", "cpu/cpu.cfs_period_us": "100000"}, 0.25},
		{"version 1 with no limit", "1:cpu:/\n0::/\n",
			map[string]string{"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 0},
	} {
		if got := cpuLimitIn(systemWith(test.membership, test.files)); got != test.want {
			t.Errorf("%s: got %v cores, want %v", test.name, got, test.want)
		}
	}
}

func FuzzACPULimitIsFinite(f *testing.F) {
	f.Add("0::/../a\n", "1 0")
	f.Fuzz(func(t *testing.T, membership, quota string) {
		got := cpuLimitIn(systemWith(membership, map[string]string{"cpu.max": quota}))
		if got < 0 || math.IsNaN(got) || math.IsInf(got, 0) {
			t.Errorf("got %v cores, want a finite number that is not negative", got)
		}
	})
}
