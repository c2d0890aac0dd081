package dev.firn.wiring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A signal starts all shutdown hooks at once, so one of a library's would race Firn's own stop. */
class SignalIT {

  @Test
  void camelLeavesTheSignalToTheCommand() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY)");
      rig.serve();

      assertThat(hookNames()).isNotEmpty().noneMatch(name -> name.contains("Camel"));
    }
  }

  private static List<String> hookNames() throws ReflectiveOperationException {
    Class<?> owner = Class.forName("java.lang.ApplicationShutdownHooks");
    Field hooks = owner.getDeclaredField("hooks");
    hooks.setAccessible(true);
    synchronized (owner) {
      return ((Map<?, ?>) hooks.get(null))
          .keySet().stream().map(hook -> ((Thread) hook).getName()).toList();
    }
  }
}
