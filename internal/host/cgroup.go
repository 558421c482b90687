package host

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// CPULimit returns the cores that this process's cgroup may use, or 0 if nothing limits it.
func CPULimit() float64 { return cpuLimitIn(os.DirFS("/")) }

// cpuLimitIn takes the lowest limit from the process's group up to the root, because each binds all below it.
// That also serves a container which has only its own group mounted, as the root.
func cpuLimitIn(system fs.FS) (lowest float64) {
	for line := range strings.Lines(readText(system, "proc/self/cgroup")) {
		_, membership, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(membership, ":")

		mount := "sys/fs/cgroup"
		if slices.Contains(strings.Split(controllers, ","), "cpu") { // Version 1 mounts each controller apart.
			mount += "/cpu"
		} else if controllers != "" {
			continue
		}

		for folder := path.Join(mount, group); strings.HasPrefix(folder, mount); folder = path.Dir(folder) {
			if limit := quotaOf(system, folder); limit > 0 && (lowest == 0 || limit < lowest) {
				lowest = limit
			}
		}
	}
	return lowest
}

// quotaOf reads the files of both versions, of which a group has one. Each has the quota first and then its period.
func quotaOf(system fs.FS, folder string) float64 {
	var fields []string
	for _, name := range []string{"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"} {
		fields = append(fields, strings.Fields(readText(system, path.Join(folder, name)))...)
	}
	if len(fields) != 2 {
		return 0
	}

	quota, quotaErr := strconv.ParseUint(fields[0], 10, 64) // No limit is "max" or -1.
	period, periodErr := strconv.ParseUint(fields[1], 10, 64)
	if quotaErr != nil || periodErr != nil || period == 0 {
		return 0
	}
	return float64(quota) / float64(period)
}

func readText(system fs.FS, name string) string {
	data, _ := fs.ReadFile(system, name) // What cannot be read sets no limit.
	return string(data)
}
