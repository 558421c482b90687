package security

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/twmb/franz-go/pkg/sasl"
	mskiam "github.com/twmb/franz-go/pkg/sasl/aws"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
)

// awsAccount loads the SDK's credential chain, with the profile and role of the JAAS options.
func awsAccount(options jaasOptions) (aws.Config, error) {
	account, err := config.LoadDefaultConfig(context.Background(), config.WithSharedConfigProfile(options.take("awsProfileName")))
	if err != nil {
		return account, &Error{jaasProperty, err}
	}
	region, session := options.take("awsStsRegion"), options.take("awsRoleSessionName")
	if role := options.take("awsRoleArn"); role != "" {
		service := sts.NewFromConfig(account, func(o *sts.Options) { o.Region = cmp.Or(region, o.Region, "us-east-1") })
		account.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(service, role,
			func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = cmp.Or(session, "kperf") }))
	}
	return account, nil
}

func awsKeys(ctx context.Context, account aws.Config) (aws.Credentials, error) {
	keys, err := account.Credentials.Retrieve(ctx)
	if err != nil {
		return keys, &LoginError{fmt.Errorf("no AWS credentials: %w", err)}
	}
	return keys, nil
}

func awsIAM(options jaasOptions) (sasl.Mechanism, error) {
	account, err := awsAccount(options)
	return mskiam.ManagedStreamingIAM(func(ctx context.Context) (mskiam.Auth, error) {
		keys, err := awsKeys(ctx, account)
		return mskiam.Auth{AccessKey: keys.AccessKeyID, SecretKey: keys.SecretAccessKey, SessionToken: keys.SessionToken,
			UserAgent: "kperf"}, err
	}), err
}

// awsBearer is IAM over OAUTHBEARER: the token is a presigned request to connect.
func awsBearer(options jaasOptions) (sasl.Mechanism, error) {
	account, err := awsAccount(options)
	if err == nil && account.Region == "" {
		err = &Error{"sasl.mechanism", errors.New("IAM over OAUTHBEARER needs a region; set AWS_REGION")}
	}
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		keys, err := awsKeys(ctx, account)
		if err != nil {
			return oauth.Auth{}, err
		}
		address := "https://kafka." + account.Region + ".amazonaws.com/?Action=kafka-cluster%3AConnect&X-Amz-Expires=900"
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil) // signed, never sent
		if err != nil {
			return oauth.Auth{}, err
		}
		empty := sha256.Sum256(nil)
		signed, _, err := signer.NewSigner().PresignHTTP(ctx, keys, request, hex.EncodeToString(empty[:]), "kafka-cluster", account.Region,
			time.Now())
		return oauth.Auth{Token: base64.RawURLEncoding.EncodeToString([]byte(signed + "&User-Agent=kperf"))}, err
	}), err
}
