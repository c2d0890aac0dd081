package dev.firn.snowflake.files;

import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.IngestException.Reason;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes the writers of a channel agree on which file follows which, through names in its folder.
 *
 * <p>A stage cannot compare and swap, but a listing shows every finished upload. So this is Paxos
 * with the stage as its one acceptor. A writer announces a turn, lists, and repeats the newest mark
 * as its own. A mark names a file, and counts once a listing after it shows no later turn. Only
 * then may the file be loaded, and it is removed before the next is marked. So the newest mark is
 * the channel's high-water mark, and at most its own file is in doubt.
 */
final class StageCommitLog {
  static final String VERSION = "1_";

  private static final Pattern TURN = Pattern.compile(VERSION + "(" + WriterTurn.FORM + ")\\.turn");
  private static final Pattern FILE =
      Pattern.compile(VERSION + "(" + WriterTurn.FORM + ")_.*\\.json\\.gz");
  private static final Pattern MARK =
      Pattern.compile(
          VERSION + "(" + WriterTurn.FORM + ")_(\\d{1,18})_(" + StagedFile.FORM + ")\\.mark");
  private static final Pattern OTHER_VERSION = Pattern.compile("(?!" + VERSION + ")(\\d+)_.*");

  /**
   * Where a channel stands.
   *
   * @param waiting whether the last file is still on the stage, loaded or not
   */
  record LastCommit(@Nullable StagedFile last, boolean waiting) {}

  private record Mark(WriterTurn turn, long number, StagedFile file) {
    static final Comparator<Mark> ORDER =
        Comparator.comparing(Mark::turn).thenComparingLong(Mark::number);

    static Mark of(Matcher name) {
      return new Mark(
          WriterTurn.parse(name.group(1)),
          Long.parseLong(name.group(2)),
          StagedFile.parse(name.group(3)));
    }

    String name() {
      return VERSION + turn + "_" + number + "_" + file.stem() + ".mark";
    }
  }

  private final InternalStage stage;
  private final String folder;
  private WriterTurn turn = WriterTurn.after(-1);
  private long marks;

  StageCommitLog(InternalStage stage, String folder) {
    this.stage = stage;
    this.folder = folder;
  }

  WriterTurn turn() {
    return turn;
  }

  /** Takes the channel from whoever had it. */
  LastCommit takeTurn() {
    turn = WriterTurn.after(turns(list()).mapToLong(WriterTurn::number).max().orElse(0));
    marks = 0;
    stage.putMarker(folder, turnName());
    List<String> names = listInTurn();
    Optional<Mark> newest = matches(MARK, names).map(Mark::of).max(Mark.ORDER);
    if (newest.isEmpty()) {
      return new LastCommit(null, false);
    }
    StagedFile last = newest.get().file();
    return new LastCommit(last, mark(last));
  }

  /**
   * Makes a file the channel's next, and clears away what that outdates.
   *
   * @return whether the file is on the stage
   */
  boolean mark(StagedFile file) {
    Mark mark = new Mark(turn, marks++, file);
    stage.putMarker(folder, mark.name());
    List<String> names = listInTurn();
    Set<String> current = Set.of(turnName(), mark.name(), file.name());
    Stream.of(MARK, FILE, TURN)
        .flatMap(kind -> matches(kind, names))
        .filter(name -> !current.contains(name.group()))
        .filter(name -> WriterTurn.parse(name.group(1)).compareTo(turn) <= 0)
        .forEach(name -> stage.remove(folder + name.group()));
    return names.contains(file.name());
  }

  /** Lists the folder, and throws if another writer has taken the channel. */
  List<String> listInTurn() {
    List<String> names = list();
    if (!turns(names).max(Comparator.naturalOrder()).equals(Optional.of(turn))) {
      throw new IngestException(
          Reason.CHANNEL_LOST, "Another writer keeps taking the channel at " + stage.at(folder));
    }
    return names;
  }

  private List<String> list() {
    List<String> names = stage.list(folder);
    Matcher name = matches(OTHER_VERSION, names).findAny().orElse(null);
    if (name != null) {
      throw IngestException.permanent(
          "The files in %s have format %s, which this release cannot read. Run the newer release that wrote them.",
          stage.at(folder), name.group(1));
    }
    return names;
  }

  private String turnName() {
    return VERSION + turn + ".turn";
  }

  private static Stream<WriterTurn> turns(List<String> names) {
    return matches(TURN, names).map(name -> WriterTurn.parse(name.group(1)));
  }

  private static Stream<Matcher> matches(Pattern kind, List<String> names) {
    return names.stream().map(kind::matcher).filter(Matcher::matches);
  }
}
