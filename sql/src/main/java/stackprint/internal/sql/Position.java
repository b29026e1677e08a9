package stackprint.internal.sql;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Comparator;
import stackprint.internal.model.BadInput;

/** A run's place in lists. As text, it is where the next page begins. */
record Position(long started, long job, long run) {
  static final Comparator<Position> NEWEST_FIRST =
      Comparator.comparingLong(Position::started)
          .thenComparingLong(Position::job)
          .thenComparingLong(Position::run)
          .reversed();

  /** Every run that started before the time comes after this. */
  static Position at(long time) {
    return new Position(time, -1, -1);
  }

  static Position of(RunRow run) {
    return new Position(run.hooks().started(), run.key().job(), run.id());
  }

  static Position read(ResultSet row) throws SQLException {
    return new Position(row.getLong(1), row.getLong(2), row.getLong(3));
  }

  static Position parse(String text) {
    if (!text.matches("\\d{1,15}-\\d{1,18}-\\d{1,18}")) {
      throw new BadInput("use the value of \"next\" from the page before");
    }
    String[] parts = text.split("-");
    return new Position(
        Long.parseLong(parts[0]), Long.parseLong(parts[1]), Long.parseLong(parts[2]));
  }

  boolean comesAfter(Position other) {
    return NEWEST_FIRST.compare(this, other) > 0;
  }

  /** Whichever of the two is further down a list. */
  Position orLater(Position other) {
    return comesAfter(other) ? this : other;
  }

  @Override
  public String toString() {
    return started + "-" + job + "-" + run;
  }
}
