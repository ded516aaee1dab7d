package store

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
)

// orBuild gives results without a version that of this program, so that the
// evidence for one build never vouches for another.
func orBuild(version string) (string, error) {
	if version != "" {
		return version, nil
	}
	return buildVersion()
}

var buildVersion = sync.OnceValues(func() (string, error) {
	if info, ok := debug.ReadBuildInfo(); ok {
		if commit := commitOf(info); commit != "" {
			return commit, nil
		}
	}
	sum, err := executableSum()
	if err != nil {
		return "", fmt.Errorf("store: cannot tell this build from others (%w); name it with experiment.WithVersion", err)
	}
	return fmt.Sprintf("build-%.6x", sum), nil
})

// commitOf returns the commit that was built, or "" unless that pins all the code.
func commitOf(info *debug.BuildInfo) string {
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	if settings["vcs.modified"] != "false" || slices.ContainsFunc(info.Deps, fromFolder) {
		return ""
	}
	return fmt.Sprintf("%.12s", settings["vcs.revision"])
}

// fromFolder reports whether a workspace or a replace directive supplied m, which may then hold anything.
func fromFolder(m *debug.Module) bool {
	if m.Replace != nil {
		m = m.Replace
	}
	return m.Version == "" || m.Version == "(devel)"
}

func executableSum() (sum []byte, err error) {
	path := "/proc/self/exe" // the running program, even after a deployment has replaced its file
	if runtime.GOOS != "linux" {
		if path, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return h.Sum(nil), err
}
