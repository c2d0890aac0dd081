package dev.firn.config.login;

import dev.firn.config.properties.SettingsException;
import java.time.Duration;
import java.util.regex.Pattern;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.profiles.ProfileFileSupplier;

/** Signs the tokens of IAM database authentication, with AWS's default chain of credentials. */
final class RdsIamTokens {
  /** RDS takes no longer one. It counts only at the login. */
  private static final Duration LIFE = Duration.ofMinutes(15);

  /** How the chain words a provider's server that is away. It keeps no causes. */
  private static final Pattern OUTAGE =
      Pattern.compile(
          "Unable to execute HTTP request|Status Code: (5|429)|Rate exceeded|from metadata service");

  /**
   * It looks for nothing until its first use, and renews temporary credentials by itself. By
   * default it would read a profile once, and stay with a node's role after one failure of the
   * pod's.
   */
  private final AwsCredentialsProvider chain =
      DefaultCredentialsProvider.builder()
          .profileFile(ProfileFileSupplier.defaultSupplier())
          .reuseLastProviderEnabled(false)
          .build();

  private final String setting;

  RdsIamTokens(String setting) {
    this.setting = setting;
  }

  /** A token is a presigned URL without its scheme. */
  String sign(String region, String host, int port, String user) {
    SdkHttpRequest connect =
        SdkHttpRequest.builder()
            .method(SdkHttpMethod.GET)
            .protocol("https")
            .host(host)
            .port(port)
            .encodedPath("/")
            .putRawQueryParameter("Action", "connect")
            .putRawQueryParameter("DBUser", user)
            .build();
    return AwsV4HttpSigner.create()
        .sign(
            signing ->
                signing
                    .identity(credentials())
                    .request(connect)
                    .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, "rds-db")
                    .putProperty(AwsV4HttpSigner.REGION_NAME, region)
                    .putProperty(
                        AwsV4HttpSigner.AUTH_LOCATION, AwsV4HttpSigner.AuthLocation.QUERY_STRING)
                    .putProperty(AwsV4HttpSigner.EXPIRATION_DURATION, LIFE))
        .request()
        .getUri()
        .toString()
        .substring("https://".length());
  }

  private AwsCredentials credentials() {
    try {
      return chain.resolveCredentials();
    } catch (SdkException e) {
      // Its message lists the chain's providers, and then what each of them lacks.
      String said = String.valueOf(e.getMessage()).replaceFirst("^.*? : \\[", "[");
      if (OUTAGE.matcher(said).find()) {
        throw new IllegalStateException("AWS gives no credentials at present, and says: " + said);
      }
      throw new SettingsException(
          "%s is rds-iam, but Firn has no AWS credentials. Give it a role, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. AWS says: %s"
              .formatted(setting, said));
    }
  }
}
