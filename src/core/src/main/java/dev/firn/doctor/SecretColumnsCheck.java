package dev.firn.doctor;

import dev.firn.change.Digests;
import dev.firn.change.TableId;
import dev.firn.change.ValueType;
import dev.firn.config.Settings;
import dev.firn.config.TableRule;
import dev.firn.config.properties.SettingKey;
import dev.firn.config.syntax.NameList;
import dev.firn.config.syntax.UserText;
import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import dev.firn.transform.ColumnSelection;
import dev.firn.transform.TableSteps;
import dev.firn.transform.TransformHooks;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds, by their names and types, the columns that look like secrets and would be copied. */
final class SecretColumnsCheck {
  /** These may be stored as numbers too. */
  private static final Pattern NUMBERS =
      Pattern.compile(
          "(.*_)?(ssn|social_security_(number|no)|(credit_?card|debit_card|cc)_(number|no|num)|cv[cv]2?)|(encrypted_)?card_(number|no|num)");

  private static final Pattern SECRETS =
      Pattern.compile(
          "(.*_)?(password|passwd|passphrase|secret|token|(api|secret|secret_access|private|encryption|signing)_?key|(otp_backup|recovery)_codes)"
              + "(_(digest|hash|salt|encrypted|ciphertext))?");

  /** Flags, and tokens that only mark a place or a request. */
  private static final Pattern HARMLESS =
      Pattern.compile(
          "(is|has|needs|requires?|use)_.*|(.*_)?(page|next|sync|continuation|resume|idempotency|lock|concurrency|base|quote)_token");

  private static final int MAX_RULE_STEM = 20;

  private SecretColumnsCheck() {}

  /** One finding for all, with a rule for each table. */
  static Optional<CheckupFinding> warning(
      Settings settings, TransformHooks hooks, List<SourceTable> tables) {
    List<String> found = new ArrayList<>();
    List<String> lines = new ArrayList<>();
    for (SourceTable table :
        tables.stream().sorted(Comparator.comparing(SourceTable::id)).toList()) {
      List<String> columns = exposed(table, settings.tables().ruleFor(table.id()), hooks);
      if (!columns.isEmpty()) {
        columns.forEach(column -> found.add(table.id() + "." + column));
        String rule = ruleName(table.id(), columns);
        lines.add(
            UserText.settingLine(
                SettingKey.TABLE_MATCH.in(rule), NameList.join(Stream.of(table.id().toString()))));
        lines.add(
            UserText.settingLine(
                SettingKey.TABLE_EXCLUDE_COLUMNS.in(rule), NameList.join(columns.stream())));
      }
    }
    String text =
        "These columns look like secrets, and would reach Kafka and Snowflake as they are: %s. Mask them with firn-mask-action; or add these rules, which leave them out and erase what was copied:";
    return found.isEmpty()
        ? Optional.empty()
        : Optional.of(new CheckupFinding(false, text.formatted(CheckupFinding.some(found)), lines));
  }

  private static List<String> exposed(SourceTable table, TableRule rule, TransformHooks hooks) {
    SourceTable selected = ColumnSelection.of(table, rule, Map.of()).keyed();
    // No rule can leave out a column of the key.
    List<String> columns =
        selected.columns().stream()
            .filter(SecretColumnsCheck::looksSecret)
            .map(SourceColumn::name)
            .filter(name -> !selected.key().contains(name))
            .toList();
    if (columns.isEmpty()) {
      return columns;
    }
    TableSteps steps = hooks.beforeKafka(table.id());
    Set<String> hidden = steps.plan(selected, Map.of()).hiddenColumns();
    return columns.stream()
        .filter(name -> !hidden.contains(name) && !steps.ownStepsMention(name))
        .filter(name -> !hooks.beforeSnowflake(table.id()).mentionsColumn(name))
        .toList();
  }

  static boolean looksSecret(SourceColumn column) {
    String name =
        column.name().replaceAll("(?<=[a-z])(?=[A-Z])|[ -]", "_").toLowerCase(Locale.ROOT);
    ValueType.Kind kind = column.type().kind();
    boolean isText = kind == ValueType.Kind.TEXT || kind == ValueType.Kind.BINARY;
    boolean isNumber = kind == ValueType.Kind.INTEGER || kind == ValueType.Kind.DECIMAL;
    return !HARMLESS.matcher(name).matches()
        && ((isText && SECRETS.matcher(name).matches())
            || ((isText || isNumber) && NUMBERS.matcher(name).matches()));
  }

  /** With a digest, so that it differs from other tables' rules, and from those pasted before. */
  private static String ruleName(TableId table, List<String> columns) {
    String stem = table.table().toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9_]", "_");
    return stem.substring(0, Math.min(stem.length(), MAX_RULE_STEM))
        + "-"
        + Digests.hex(table.key() + columns).substring(0, 6);
  }
}
