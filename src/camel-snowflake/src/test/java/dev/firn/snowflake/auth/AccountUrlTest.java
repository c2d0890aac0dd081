package dev.firn.snowflake.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.snowflake.InvalidOptionException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AccountUrlTest {
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
      myorg-myaccount,                                       MYORG-MYACCOUNT, https://myorg-myaccount.snowflakecomputing.com
      MyOrg.My_Account,                                      MYORG-MY_ACCOUNT, https://myorg-my-account.snowflakecomputing.com
      ' https://myorg-a.snowflakecomputing.com:443/console ', MYORG-A, https://myorg-a.snowflakecomputing.com
      jdbc:snowflake://myorg-a.snowflakecomputing.com/?db=x, MYORG-A, https://myorg-a.snowflakecomputing.com
      xy12345.eu-west-2.aws,                                 XY12345, https://xy12345.eu-west-2.aws.snowflakecomputing.com
      xy12345.us-east-1,                                     XY12345, https://xy12345.us-east-1.snowflakecomputing.com
      xy12345.west-europe.azure,                             XY12345, https://xy12345.west-europe.azure.snowflakecomputing.com
      myorg-a.privatelink,                                   MYORG-A, https://myorg-a.privatelink.snowflakecomputing.com
      app-myorg-a.privatelink.snowflakecomputing.com,        MYORG-A, https://myorg-a.privatelink.snowflakecomputing.com
      myorg-a.snowflakecomputing.cn,                         MYORG-A, https://myorg-a.snowflakecomputing.cn
      https://app.snowflake.com/myorg/a/#/homepage,          MYORG-A, https://myorg-a.snowflakecomputing.com
      https://app.snowflake.com/eu-west-2.aws/xy12345/,      XY12345, https://xy12345.eu-west-2.aws.snowflakecomputing.com
      https://app.snowflake.com/us-west-2/xy12345,           XY12345, https://xy12345.snowflakecomputing.com
      https://MyOrg.A.snowflakecomputing.com:443/, MYORG-A, https://myorg-a.snowflakecomputing.com
      xy12345.us-central1.gcp:443/, XY12345, https://xy12345.us-central1.gcp.snowflakecomputing.com
      xy12345.eu-west-1.privatelink, XY12345, https://xy12345.eu-west-1.privatelink.snowflakecomputing.com
      app.snowflake.com/east-us-2.azure/xy12345/#/data, XY12345, https://xy12345.east-us-2.azure.snowflakecomputing.com
      localhost:8443,                                        LOCALHOST, http://localhost:8443
      http://127.0.0.1:9000/,                                127, http://127.0.0.1:9000
      """)
  void readsTheFormsThatPeoplePaste(String pasted, String account, String base) {
    assertThat(AccountUrl.parse(pasted))
        .isEqualTo(new AccountUrl(account, java.net.URI.create(base)));
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
      http://myorg-a.snowflakecomputing.com,             unencrypted
      http://127.0.0.1.example.com,                      unencrypted
      https://app.snowflake.com,                         names no account
      myorg-a:99999,                                     port
      https://me:hunter2@myorg-a.snowflakecomputing.com, not an account's address
      https://www.example.com,                           not an account's address
      my account,                                        not an account's address
      """)
  void refusesTheRestWithoutRepeatingIt(String pasted, String cause) {
    assertThatThrownBy(() -> AccountUrl.parse(pasted))
        .isInstanceOf(InvalidOptionException.class)
        .hasMessageContaining(cause)
        .hasMessageNotContaining("hunter2");
  }
}
