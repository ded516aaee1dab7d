package requestlist

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// KeepService holds back the requests that were written for some
// other host, since they carry that host's credentials. The service's own
// requests are those that name no host, one of the services or one of hosts.
// If there are none and there is only one host, that is the service.
//
// A whole URL already has the base path that a service puts before every path,
// so there it is taken off.
func KeepService(items []Item, services []*url.URL, hosts []string) error {
	own := map[string]bool{"": true}
	for _, service := range services {
		own[canonicalHost(service.Host)] = true
	}
	for _, host := range hosts {
		host, _ = SplitURL(strings.TrimSpace(host))
		_, host, _ = cutLast(host, "://")
		own[canonicalHost(host)] = true
	}
	counts, found := map[string]int{}, false
	for _, item := range items {
		if item.Held != notHTTP {
			counts[item.Origin]++
			found = found || own[item.Origin]
		}
	}
	if !found && (len(counts) > 1 || len(counts) == 1 && len(hosts) > 0) {
		return fmt.Errorf("the requests are for %s; say which is the service with --from-host", listHosts(counts))
	}
	for i := range items {
		switch item := &items[i]; {
		case item.Held == notHTTP || item.Origin == "":
		case found && !own[item.Origin]:
			item.Held = "written for " + item.Origin + "; --from-host sends them"
			item.Header, item.Body = nil, nil
		default:
			item.Target = withoutBase(item.Target, services)
		}
	}
	return nil
}

func withoutBase(target string, services []*url.URL) string {
	var longest string
	for _, service := range services {
		if base := strings.TrimSuffix(service.EscapedPath(), "/"); len(base) > len(longest) && strings.HasPrefix(target, base+"/") {
			longest = base
		}
	}
	return target[len(longest):]
}

func listHosts(counts map[string]int) string {
	const most = 8
	hosts := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, host := range hosts {
		hosts[i] = fmt.Sprintf("%s (%d)", host, counts[host])
	}
	if len(hosts) > most {
		hosts = append(hosts[:most], fmt.Sprintf("and %d more hosts", len(hosts)-most))
	}
	return strings.Join(hosts, ", ")
}
