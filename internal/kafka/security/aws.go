package security

import (
	"cmp"
	"context"
	"fmt"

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

// awsAccount loads the SDK's credential chain, with the profile and role of the JAAS options.
func awsAccount(options jaasOptions) (aws.Config, error) {
	profile := config.WithSharedConfigProfile(options.take("awsProfileName"))
	account, err := config.LoadDefaultConfig(context.Background(), profile)
	if err != nil {
		return account, &Error{jaasProperty, err}
	}

	region := options.take("awsStsRegion")
	session := options.take("awsRoleSessionName")
	role := options.take("awsRoleArn")
	if role == "" {
		return account, nil
	}

	service := sts.NewFromConfig(account, func(o *sts.Options) {
		o.Region = cmp.Or(region, o.Region, "us-east-1")
	})
	assumed := stscreds.NewAssumeRoleProvider(service, role, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = cmp.Or(session, "kperf")
	})
	account.Credentials = aws.NewCredentialsCache(assumed)
	return account, nil
}

func awsKeys(ctx context.Context, account aws.Config) (aws.Credentials, error) {
	keys, err := account.Credentials.Retrieve(ctx)
	if err != nil {
		return keys, &LoginError{fmt.Errorf("no AWS credentials: %w", err)}
	}
	return keys, nil
}

// awsIAM is the AWS_MSK_IAM mechanism, which franz-go signs.
func awsIAM(options jaasOptions) (sasl.Mechanism, error) {
	account, err := awsAccount(options)
	if err != nil {
		return nil, err
	}

	return mskiam.ManagedStreamingIAM(func(ctx context.Context) (mskiam.Auth, error) {
		keys, err := awsKeys(ctx, account)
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
// The signer is handed the keys, because its own functions for profiles and roles cannot combine the two,
// and would call STS again for every connection.
func awsBearer(options jaasOptions) (sasl.Mechanism, error) {
	account, err := awsAccount(options)
	if err != nil {
		return nil, err
	}
	if account.Region == "" {
		return nil, errorIn("sasl.mechanism", "IAM over OAUTHBEARER needs a region; set AWS_REGION")
	}

	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		keys, err := awsKeys(ctx, account)
		if err != nil {
			return oauth.Auth{}, err
		}

		provider := credentials.StaticCredentialsProvider{Value: keys}
		token, _, err := signer.GenerateAuthTokenFromCredentialsProvider(ctx, account.Region, provider)
		return oauth.Auth{Token: token}, err
	}), nil
}
