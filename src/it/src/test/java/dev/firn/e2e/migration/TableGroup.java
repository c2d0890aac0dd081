package dev.firn.e2e.migration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.status.TableStatus;
import dev.firn.testing.Rig;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/** Tables that share a rule, and so a mode, with the test's own check of their rows. */
final class TableGroup {
  enum Mode {
    REPLICA("TRUE", "0|0"),
    SOFT_DELETE("NOT _FIRN_DELETED", "1|0"),
    HISTORY("_FIRN_CURRENT", "0|1");

    private final String isLive;

    /** Whether its tables have _FIRN_DELETED, and _FIRN_CURRENT. */
    private final String marks;

    Mode(String isLive, String marks) {
      this.marks = marks;
      this.isLive = isLive;
    }
  }

  final List<MigratingTable> tables = new ArrayList<>();
  private final Rig rig;
  private final String prefix;
  private Mode mode;

  /** The ids that each table has had at the end of any round, since its mode keeps them. */
  private final Map<Object, Set<String>> idsKept = new HashMap<>();

  TableGroup(Rig rig, Random random, String prefix, Mode mode) {
    this.rig = rig;
    this.prefix = prefix;
    rig.set("table." + prefix + ".match", rig.name(prefix + "_*"));
    set(mode);
    tables.add(new AlteredTable(rig.source, random, prefix));
    tables.add(new PartitionedTable(rig.source, random, prefix));
    tables.add(
        rig.source.isPostgres()
            ? new TableWithoutIdentity(rig.source, random, prefix)
            : new CascadingTables(rig.source, random, prefix));
    tables.add(new NewTables(rig.source, random, prefix));
  }

  /** Takes effect at the next start. */
  Mode setOtherMode(Random random) {
    set(List.copyOf(EnumSet.complementOf(EnumSet.of(mode))).get(random.nextInt(2)));
    return mode;
  }

  private void set(Mode to) {
    mode = to;
    rig.set("table." + prefix + ".mode", to.name().toLowerCase(Locale.ROOT).replace('_', '-'));
  }

  /** Agrees to whatever the new mode discards. */
  void awaitConversion() {
    Rig.eventually(
        () -> {
          for (TableStatus table : rig.status().tables()) {
            if (table.state() == TableStatus.State.HELD
                && table.note().contains("To discard them")) {
              rig.firn("resume", table.table());
            }
          }
          assertThat(
                  rig.warehouse(
                      "SELECT COUNT_IF(column_name = '_FIRN_DELETED'), COUNT_IF(column_name = '_FIRN_CURRENT') FROM information_schema.columns WHERE table_schema = '%s' AND table_name IN (%s) GROUP BY table_name"
                          .formatted(rig.schema(), liveTargets())))
              .containsOnly(mode.marks);
        });
  }

  private String liveTargets() {
    return String.join(
        ", ",
        rig.status().tables().stream()
            .filter(table -> table.state() != TableStatus.State.GONE)
            .map(table -> table.table().substring(table.table().lastIndexOf('.') + 1))
            .filter(name -> name.startsWith(prefix))
            .map(name -> "'" + name.toUpperCase(Locale.ROOT) + "'")
            .toList());
  }

  /** The live rows are the source's, and a mode that keeps rows has all that ever were. */
  void assertRows(MigratingTable table, String name) {
    String columns =
        String.join(
            ", ",
            rig.source.query(
                "SELECT column_name FROM information_schema.columns WHERE table_schema = '%s' AND table_name = '%s'"
                    .formatted(rig.source.schema(), name)));
    String select = "SELECT " + columns.replace("body", "MD5(body)") + " FROM ";
    String target = name.toUpperCase(Locale.ROOT);
    assertThat(rig.warehouse(select + target + " WHERE " + mode.isLive))
        .as(name)
        .containsExactlyInAnyOrderElementsOf(rig.source.query(select + table.quoted(name)));

    Set<String> kept = idsKept.computeIfAbsent(table.identityOf(name), first -> new HashSet<>());
    if (mode == Mode.REPLICA) {
      kept.clear();
    }
    kept.addAll(rig.source.query("SELECT id FROM " + table.quoted(name)));
    if (mode != Mode.REPLICA && !kept.isEmpty()) {
      assertThat(rig.warehouse("SELECT id FROM " + target)).as(name).containsAll(kept);
    }
  }
}
