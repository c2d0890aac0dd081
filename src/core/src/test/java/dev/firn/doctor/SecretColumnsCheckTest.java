package dev.firn.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.ValueType;
import dev.firn.source.SourceColumn;
import org.junit.jupiter.api.Test;

class SecretColumnsCheckTest {
  private static boolean looksSecret(String name) {
    return SecretColumnsCheck.looksSecret(
        new SourceColumn(name, ValueType.of(ValueType.Kind.TEXT), "text", true));
  }

  @Test
  void secretsAreToldFromTheirNeighbours() {
    assertThat(
            "password_digest encrypted_password reset_password_token apiKey SSN card_number otp_secret"
                .split(" "))
        .allMatch(SecretColumnsCheckTest::looksSecret);
    assertThat(
            "password_changed_at token_type next_page_token has_password issn secretary sort_key loyalty_card_number"
                .split(" "))
        .noneMatch(SecretColumnsCheckTest::looksSecret);
  }
}
