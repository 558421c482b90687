package security

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/twmb/franz-go/pkg/sasl"
	mskiam "github.com/twmb/franz-go/pkg/sasl/aws"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
)

// awsRole is a role to assume.
type awsRole struct {
	arn, externalID, session, region string
	// caller holds the keys that assume the role. If there are none, the SDK's chain supplies them.
	caller aws.Credentials
}

// takeRole reads the options of a role. With no awsRoleArn they have no effect, and are left to be reported.
func (l *login) takeRole() awsRole {
	arn := l.take("awsRoleArn")
	if !arn.given() {
		return awsRole{}
	}

	return awsRole{
		arn:        arn.text,
		externalID: l.takeSecret("awsRoleExternalId").text,
		session:    l.take("awsRoleSessionName").text,
		region:     l.take("awsStsRegion").text,
		caller: aws.Credentials{
			AccessKeyID:     l.takeSecret("awsRoleAccessKeyId").text,
			SecretAccessKey: l.takeSecret("awsRoleSecretAccessKey").text,
			SessionToken:    l.takeSecret("awsRoleSessionToken").text,
		},
	}
}

// assume returns the role's keys, which it fetches when they are first needed and before they expire.
func (r awsRole) assume(account aws.Config) aws.CredentialsProvider {
	service := sts.NewFromConfig(account, func(o *sts.Options) {
		o.Region = cmp.Or(r.region, o.Region, "us-east-1")
		if r.caller.HasKeys() {
			o.Credentials = credentials.StaticCredentialsProvider{Value: r.caller}
		}
	})

	assumed := stscreds.NewAssumeRoleProvider(service, r.arn, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = cmp.Or(r.session, "kperf")
		if r.externalID != "" {
			o.ExternalID = &r.externalID
		}
	})
	return aws.NewCredentialsCache(assumed)
}

// awsAccount is who logs in to Amazon MSK.
type awsAccount struct {
	config  aws.Config
	secrets *secrets
}

// awsAccount loads the SDK's credential chain, with the profile and role of the JAAS options.
func (l *login) awsAccount() (awsAccount, error) {
	profile := l.take("awsProfileName")
	role := l.takeRole()
	if role.caller != (aws.Credentials{}) && !role.caller.HasKeys() {
		return awsAccount{}, errorIn(jaasProperty,
			"the keys that assume a role need both awsRoleAccessKeyId and awsRoleSecretAccessKey")
	}

	loaded, err := config.LoadDefaultConfig(context.Background(), config.WithSharedConfigProfile(profile.text))
	if err != nil {
		return awsAccount{}, &Error{jaasProperty, err}
	}

	if role.arn != "" {
		loaded.Credentials = role.assume(loaded)
	}
	return awsAccount{config: loaded, secrets: l.secrets}, nil
}

func (a awsAccount) keys(ctx context.Context) (aws.Credentials, error) {
	keys, err := a.config.Credentials.Retrieve(ctx)
	if err != nil {
		return keys, &LoginError{fmt.Errorf("no AWS credentials: %s", a.secrets.redact(err.Error()))}
	}

	a.secrets.addToken(keys.AccessKeyID)
	a.secrets.addToken(keys.SecretAccessKey)
	a.secrets.addToken(keys.SessionToken)
	return keys, nil
}

// awsIAM is the AWS_MSK_IAM mechanism, which franz-go signs.
func (l *login) awsIAM() (sasl.Mechanism, error) {
	account, err := l.awsAccount()
	if err != nil {
		return nil, err
	}

	return mskiam.ManagedStreamingIAM(func(ctx context.Context) (mskiam.Auth, error) {
		keys, err := account.keys(ctx)
		if err != nil {
			return mskiam.Auth{}, err
		}
		return mskiam.Auth{
			AccessKey:    keys.AccessKeyID,
			SecretKey:    keys.SecretAccessKey,
			SessionToken: keys.SessionToken,
			UserAgent:    "kperf",
		}, nil
	}), nil
}

// awsBearer is IAM over OAUTHBEARER: the token is a presigned request to connect.
type awsBearer struct{ account awsAccount }

func (l *login) awsBearer() (sasl.Mechanism, error) {
	account, err := l.awsAccount()
	if err != nil {
		return nil, err
	}
	return awsBearer{account}, nil
}

var regionInHost = regexp.MustCompile(`\.([a-z]{2}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?amazonaws\.com\b`)

func (awsBearer) Name() string { return "OAUTHBEARER" }

// Authenticate signs for the region in the broker's name, or else for the account's.
// The signer is handed the keys, because its own functions for profiles and roles cannot combine the two,
// and would call STS again for every connection.
func (b awsBearer) Authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	region := b.account.config.Region
	if found := regionInHost.FindStringSubmatch(address); found != nil {
		region = found[1]
	}
	if region == "" {
		return nil, nil, &LoginError{errors.New("the broker's name holds no AWS region; set AWS_REGION")}
	}

	keys, err := b.account.keys(ctx)
	if err != nil {
		return nil, nil, err
	}

	provider := credentials.StaticCredentialsProvider{Value: keys}
	token, _, err := signer.GenerateAuthTokenFromCredentialsProvider(ctx, region, provider)
	if err != nil {
		return nil, nil, &LoginError{err}
	}

	b.account.secrets.addToken(token)
	return oauth.Auth{Token: token}.AsMechanism().Authenticate(ctx, address)
}
