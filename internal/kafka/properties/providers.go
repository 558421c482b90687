package properties

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/files"
)

// ProvidersKey is the property that lists the config providers. The keys of their settings start with it.
const ProvidersKey = "config.providers"

// The config providers that ship with Kafka.
const (
	fileProvider        = "org.apache.kafka.common.config.provider.FileConfigProvider"
	directoryProvider   = "org.apache.kafka.common.config.provider.DirectoryConfigProvider"
	environmentProvider = "org.apache.kafka.common.config.provider.EnvVarConfigProvider"
)

// Providers are the config providers that a client's properties declare, by name.
type Providers map[string]provider

type provider struct {
	class        string
	allowedPaths string // These are separated by commas. With none, every path is allowed.
	allowlist    string // This pattern must match a variable's whole name, unless it is empty.
}

// DeclaredProviders returns the providers that are listed and have a class. Get returns a property's value.
func DeclaredProviders(get func(key string) string) Providers {
	providers := Providers{}
	for name := range strings.SplitSeq(get(ProvidersKey), ",") {
		name = strings.TrimSpace(name)
		setting := func(key string) string {
			return strings.TrimSpace(get(ProvidersKey + "." + name + "." + key))
		}

		if class := setting("class"); class != "" {
			providers[name] = provider{class, setting("param.allowed.paths"), setting("param.allowlist.pattern")}
		}
	}
	return providers
}

// Unresolved is a reference to a declared provider that gave no value.
type Unresolved struct {
	Reference string // In a malformed value, it may reach into a secret.
	Reason    error
}

// Fatal reports whether Java's client refuses to start. Otherwise it takes the reference for plain text.
func (u Unresolved) Fatal() bool {
	_, absent := errors.AsType[absentError](u.Reason)
	return !absent
}

// absentError says why a provider that works has no value for a key.
type absentError string

func (e absentError) Error() string { return string(e) }

// reference matches ${provider:key} and ${provider:path:key}.
var reference = regexp.MustCompile(`\$\{([^}]*?):(?:([^}]*?):)?([^}]*?)\}`)

// HasReference reports whether a value holds what a provider, if it is declared, would replace.
func HasReference(value string) bool { return reference.MatchString(value) }

// Expand replaces each reference to a declared provider by its value, which is not expanded in turn.
// Any other reference stays as it is.
func (all Providers) Expand(value string) (expanded string, unresolved []Unresolved) {
	expanded = reference.ReplaceAllStringFunc(value, func(written string) string {
		parts := reference.FindStringSubmatch(written)
		name, path, key := parts[1], parts[2], parts[3]
		provider, declared := all[name]
		if !declared {
			return written
		}

		found, err := provider.get(path, key)
		if err != nil {
			unresolved = append(unresolved, Unresolved{written, err})
			return written
		}
		return found
	})
	return expanded, unresolved
}

func (p provider) get(path, key string) (string, error) {
	switch p.class {
	case fileProvider:
		return p.fromFile(path, key)
	case directoryProvider:
		return p.fromDirectory(path, key)
	case environmentProvider:
		return p.fromEnvironment(path, key)
	}
	return "", errors.New("kperf cannot run its provider's class; it has Kafka's own " +
		"FileConfigProvider, DirectoryConfigProvider and EnvVarConfigProvider")
}

func (p provider) fromFile(path, key string) (string, error) {
	if err := p.checkPath(path); err != nil {
		return "", err
	}

	text, err := readProvided(path)
	if err != nil {
		return "", err
	}
	entries, err := Parse("line", text)
	if err != nil {
		return "", fmt.Errorf("its file has a mistake at %w", err)
	}

	for _, entry := range slices.Backward(entries) {
		if entry.Key == key {
			return entry.Value, nil
		}
	}
	return "", absentError("its file has no such key")
}

func (p provider) fromDirectory(path, key string) (string, error) {
	if err := p.checkPath(path); err != nil {
		return "", err
	}

	file := filepath.Join(path, key)
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || key != filepath.Base(key) {
		return "", absentError("its directory has no such file")
	}
	return readProvided(file)
}

// readProvided keeps the path out of its error, because the path is a part of a property's value.
func readProvided(path string) (string, error) {
	text, err := files.ReadText(path)
	if err != nil {
		named := strings.NewReplacer("read "+path, "read its file", path+" is ", "its file is ", " "+path, " of that name")
		return "", errors.New(named.Replace(err.Error()))
	}
	return text, nil
}

// checkPath refuses a path that, with its links followed, lies outside allowed.paths.
func (p provider) checkPath(path string) error {
	if path == "" {
		return absentError("it needs a path, as in ${provider:path:key}")
	}
	if p.allowedPaths == "" {
		return nil
	}

	target := realPath(path)
	allowed := false
	for root := range strings.SplitSeq(p.allowedPaths, ",") {
		root = strings.TrimSpace(root)
		realRoot := realPath(root)
		if !filepath.IsAbs(root) || realRoot == "" {
			return errors.New("its provider's allowed.paths must be absolute paths that exist")
		}

		inside, err := filepath.Rel(realRoot, target)
		allowed = allowed || err == nil && filepath.IsLocal(inside)
	}

	if !allowed {
		return absentError("its path is missing, or outside its provider's allowed.paths")
	}
	return nil
}

// realPath returns an absolute path with no links in it, or "" if the path leads nowhere.
func realPath(path string) string {
	if !filepath.IsAbs(path) {
		// Joining would drop a ".." before the link in front of it is followed.
		folder, _ := os.Getwd()
		path = folder + string(filepath.Separator) + path
	}

	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}

func (p provider) fromEnvironment(path, name string) (string, error) {
	if path != "" {
		return "", errors.New("an environment variable takes no path; write ${provider:NAME}")
	}

	if p.allowlist != "" {
		allowed, err := regexp.MatchString("^(?:"+p.allowlist+")$", name)
		if err != nil {
			return "", errors.New("its provider's allowlist.pattern is not a regular expression of RE2's syntax")
		}
		if !allowed {
			return "", absentError("its provider's allowlist.pattern does not match the variable")
		}
	}

	value, set := os.LookupEnv(name)
	if !set {
		return "", absentError("the environment variable is not set")
	}
	return value, nil
}
