package dev.firn.snowflake.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class HttpProxyTest {
  @Test
  void itsAddressIsReadAsPeopleWriteIt() {
    assertThat(HttpProxy.parse(" Proxy.corp:3128/ "))
        .isEqualTo(new HttpProxy("Proxy.corp", 3128, null, ""));
    assertThat(HttpProxy.parse("HTTP://corp%5Cann:50%:a@b@proxy:80"))
        .isEqualTo(new HttpProxy("proxy", 80, "corp\\ann", "50%:a@b"));
    for (String wrong :
        List.of("socks5://ann:hunter2@proxy:1080", "ann:hunter2@proxy", "proxy:0")) {
      assertThatThrownBy(() -> HttpProxy.parse(wrong))
          .hasMessageContaining("http://host:port")
          .hasMessageNotContaining("hunter2");
    }
  }
}
