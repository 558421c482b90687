package security

import (
	"regexp"
	"slices"
	"strings"
)

// classProperties name the Java classes that decide how a client logs in.
var classProperties = []string{
	"sasl.oauthbearer.jwt.retriever.class",
	"sasl.login.callback.handler.class",
	"sasl.client.callback.handler.class",
}

var (
	// knownClass matches the classes whose work kperf does itself. A shaded jar puts a prefix before them.
	knownClass = regexp.MustCompile(`(^|\.)(org\.apache\.kafka|software\.amazon\.msk|io\.strimzi|` +
		`com\.google\.cloud\.hosted\.kafka)\.`)
	knownModule = regexp.MustCompile(`^[^.]*$|\.(Plain|Scram|OAuthBearer|Krb5|IAM)LoginModule$`)
)

// names reports whether the properties name a class, in any package.
func (l *login) names(class string) bool {
	return slices.ContainsFunc(classProperties, func(property string) bool {
		return strings.HasSuffix("."+l.properties[property], "."+class)
	})
}

// foreignClasses returns the classes that hold someone's own Java code.
func (l *login) foreignClasses() (foreign []Class) {
	for _, property := range classProperties {
		if class := l.properties[property]; class != "" && !knownClass.MatchString(class) {
			foreign = append(foreign, Class{Property: property, Name: class})
		}
	}

	if !knownModule.MatchString(l.module) {
		foreign = append(foreign, Class{Property: jaasProperty, Name: l.module})
	}
	return foreign
}

// Class is a Java class, with the property that names it.
type Class struct{ Property, Name string }
