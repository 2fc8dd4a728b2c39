package notifications

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/conf"
	yamlv2 "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

var (
	errTooLarge = fmt.Errorf("must not be larger than %d KiB, with aliases expanded", maxEntryBytes>>10)

	errorLine = regexp.MustCompile(`^yaml: line (\d+):`)
)

// readEntry returns the document for the ConfigMap, and the value that Argo Rollouts will parse from it.
// Its errors never quote the entry, which may hold a token.
func readEntry(raw []byte) (document string, value any, err error) {
	var given any
	if json.Unmarshal(raw, &given) != nil || given == nil {
		return "", nil, errors.New("must be YAML, or a string that holds YAML")
	}
	document, isString := given.(string)
	if !isString {
		// sigs.k8s.io/yaml would parse JSON as YAML on the way, which changes or rejects some characters.
		marshalled, _ := yamlv2.Marshal(given) // Whatever was read as JSON encodes.
		document = string(marshalled)
	}
	if len(document) > maxEntryBytes {
		return "", nil, errTooLarge
	}
	if err := yamlv2.Unmarshal([]byte(document), &value); err != nil {
		return "", nil, notYAML(err)
	}
	if decode.ExpandedSize(value) > maxEntryBytes {
		return "", nil, errTooLarge
	}
	// Argo Rollouts converts the document to JSON, which has no null keys and no .inf.
	if _, err := yaml.YAMLToJSON([]byte(document)); err != nil {
		return "", nil, notYAML(err)
	}
	return document, value, nil
}

// notYAML keeps only the line of the parser's error, as the rest can quote the document.
func notYAML(err error) error {
	if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("is not valid YAML, near line %s", match[1])
	}
	return errors.New("is not valid YAML")
}

// checkMap checks a service or a template. The strings of a template are Go templates.
func (b *builder) checkMap(path *field.Path, prefix string, value any) {
	if _, isMap := value.(map[any]any); !isMap && value != nil {
		b.invalid(path, "must be a map")
	} else if prefix == templatePrefix {
		b.checkGoTemplates(path, value)
	}
}

// checkTrigger decodes a document as the engine does, whose fields have been the same in every release.
func (b *builder) checkTrigger(path *field.Path, name, document string) {
	var conditions []struct {
		When, OncePer, Description string
		Send                       []string
	}
	if yaml.Unmarshal([]byte(document), &conditions) != nil {
		b.invalid(path, "must be a list such as [{send: [my-template]}], in which when and oncePer are text")
		return
	}
	// An empty list turns a trigger off on purpose.
	b.eventOnly[name] = len(conditions) > 0
	for i, condition := range conditions {
		b.checkExpression(path.Index(i).Child("when"), condition.When)
		b.checkExpression(path.Index(i).Child("oncePer"), condition.OncePer)
		b.eventOnly[name] = b.eventOnly[name] && condition.When == ""
	}
}

// checkExpression checks syntax and types, because one expression that does not compile stops every notification.
// Compiling would also evaluate the constant parts of a tenant's expression.
func (b *builder) checkExpression(path *field.Path, expression string) {
	if len(expression) > maxExpressionBytes {
		b.problems = append(b.problems, field.TooLong(path, "", maxExpressionBytes))
	} else if expression != "" {
		if _, err := checker.ParseCheck(expression, conf.CreateNew()); err != nil {
			reason, _, _ := strings.Cut(err.Error(), "\n")
			b.invalid(path, "is not a valid expression: "+reason)
		}
	}
}

func (b *builder) checkGoTemplates(path *field.Path, value any) {
	switch value := value.(type) {
	case string:
		if _, err := parse.Parse("line", value, "", "", b.functions()); err != nil {
			b.invalid(path, "is not a valid Go template: line "+strings.TrimPrefix(err.Error(), "template: line:"))
		}
	case []any:
		for i, item := range value {
			b.checkGoTemplates(path.Index(i), item)
		}
	case map[any]any:
		// The keys are sorted so that the status reports the same problem each time.
		byText := func(x, y any) int { return strings.Compare(fmt.Sprint(x), fmt.Sprint(y)) }
		for _, key := range slices.SortedFunc(maps.Keys(value), byText) {
			// The service awssqs sends an attribute that does not parse as it stands.
			if key != "messageAttributes" {
				b.checkGoTemplates(path.Child(fmt.Sprint(key)), value[key])
			}
		}
	}
}

const (
	builtinFunctions = "and call eq ge gt html index js le len lt ne not or print printf println slice urlquery"

	// sprigFunctions are those of Sprig 3.3, less env and expandenv, which the engine takes out.
	sprigFunctions = `
		abbrev abbrevboth add add1 add1f addf adler32sum ago all any append atoi b32dec b32enc b64dec b64enc base
		bcrypt biggest buildCustomCert camelcase cat ceil chunk clean coalesce compact concat contains date
		dateInZone dateModify date_in_zone date_modify decryptAES deepCopy deepEqual default derivePassword dict dig
		dir div divf duration durationRound empty encryptAES ext fail first float64 floor fromJson genCA genCAWithKey
		genPrivateKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey get getHostByName
		has hasKey hasPrefix hasSuffix hello htmlDate htmlDateInZone htpasswd indent initial initials int int64 isAbs
		join kebabcase keys kindIs kindOf last list lower max maxf merge mergeOverwrite min minf mod mul mulf
		mustAppend mustChunk mustCompact mustDateModify mustDeepCopy mustFirst mustFromJson mustHas mustInitial
		mustLast mustMerge mustMergeOverwrite mustPrepend mustRegexFind mustRegexFindAll mustRegexMatch
		mustRegexReplaceAll mustRegexReplaceAllLiteral mustRegexSplit mustRest mustReverse mustSlice mustToDate
		mustToJson mustToPrettyJson mustToRawJson mustUniq mustWithout must_date_modify nindent nospace now omit
		osBase osClean osDir osExt osIsAbs pick pluck plural prepend quote randAlpha randAlphaNum randAscii randBytes
		randInt randNumeric regexFind regexFindAll regexMatch regexQuoteMeta regexReplaceAll regexReplaceAllLiteral
		regexSplit repeat replace rest reverse round semver semverCompare seq set sha1sum sha256sum sha512sum shuffle
		slice snakecase sortAlpha split splitList splitn squote sub subf substr swapcase ternary title toDate
		toDecimal toJson toPrettyJson toRawJson toString toStrings trim trimAll trimPrefix trimSuffix trimall trunc
		tuple typeIs typeIsLike typeOf uniq unixEpoch unset until untilStep untitle upper urlJoin urlParse uuidv4
		values without wrap wrapWith`
)

// templateFunctions is for the parser, which asks only whether a name has a value.
var templateFunctions = func() map[string]any {
	functions := map[string]any{}
	for name := range strings.FieldsSeq(builtinFunctions + sprigFunctions) {
		functions[name] = true
	}
	return functions
}()
