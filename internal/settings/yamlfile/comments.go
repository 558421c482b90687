package yamlfile

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// WithoutComments returns a file that [Parse] accepts, in UTF-8, with the same values and no comment.
func WithoutComments(data []byte) (string, error) {
	documents, err := firstDocuments(data)
	if err != nil || len(documents) == 0 {
		return "", err
	}
	dropComments(documents[0])

	var bare strings.Builder
	encoder := yaml.NewEncoder(&bare)
	encoder.SetIndent(2)
	err = encoder.Encode(documents[0])
	return bare.String(), err
}

func dropComments(node *yaml.Node) {
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	if node.Tag == "!!merge" { // The encoder would spell the tag out.
		node.Tag = ""
	}

	for _, child := range node.Content {
		dropComments(child)
	}
}
