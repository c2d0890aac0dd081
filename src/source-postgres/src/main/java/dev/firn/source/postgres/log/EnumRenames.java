package dev.firn.source.postgres.log;

import dev.firn.source.postgres.value.PgType;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What became of an enum's labels between two snapshots of the catalog. */
final class EnumRenames {
  private final Map<String, String> newByOld = new LinkedHashMap<>();

  /** The old and new texts of the labels that were added or altered. */
  private final Set<String> touched = new HashSet<>();

  private final boolean reusesText;
  private final boolean severalAltered;

  EnumRenames(PgType before, PgType now) {
    Map<String, PgType.Label> earlier = before.labelsByOid();
    int added = 0;
    int altered = 0;
    for (Map.Entry<String, PgType.Label> entry : now.labelsByOid().entrySet()) {
      PgType.Label was = earlier.get(entry.getKey());
      PgType.Label is = entry.getValue();
      if (was == null) {
        added++;
        touched.add(is.text());
      } else if (!was.equals(is)) {
        altered++;
        Collections.addAll(touched, was.text(), is.text());
        if (!was.text().equals(is.text())) {
          newByOld.put(was.text(), is.text());
        }
      }
    }
    this.severalAltered = altered > 0 && altered + added > 1;
    this.reusesText =
        !Collections.disjoint(newByOld.keySet(), now.scalarLabels())
            || !Collections.disjoint(newByOld.values(), before.scalarLabels());
  }

  Map<String, String> newByOld() {
    return newByOld;
  }

  /**
   * Why a text in the warehouse may not stand for one label; null if each does.
   *
   * @param logged the texts that the log has had meanwhile
   * @param latest the type at this moment. The stream can be a little ahead of a catalog snapshot,
   *     and so have a label that has taken an old name since
   */
  @Nullable String doubt(Set<String> logged, Supplier<PgType> latest) {
    if (reusesText
        || (!newByOld.isEmpty()
            && !Collections.disjoint(newByOld.keySet(), latest.get().scalarLabels()))) {
      return "has an enum in which a label took the name of another";
    }
    // The catalog does not show whether they had each other's names for a while.
    return severalAltered && !Collections.disjoint(touched, logged)
        ? "was written while several labels of its enum changed"
        : null;
  }
}
