package stackprint.internal.sql;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.JdbiException;
import org.jdbi.v3.core.statement.SqlStatements;
import org.jdbi.v3.core.statement.TemplateEngine;

/** Connections to a history. Writes take turns, across servers too, and are on disk on return. */
final class Database implements AutoCloseable {

  private final Location location;
  private final long reserveBytes;
  private final HikariDataSource pool;
  private final Jdbi jdbi;
  private final ReentrantLock turn = new ReentrantLock(true);
  private final AtomicInteger failures = new AtomicInteger();

  Database(Location location, long reserveBytes) {
    this.reserveBytes = reserveBytes;
    Schema.prepare(location);
    this.location = location;
    HikariConfig config = new HikariConfig();
    config.setDataSourceProperties(location.login());
    config.setMaximumPoolSize(10);
    config.setMinimumIdle(2);
    config.setConnectionTimeout(5_000);
    if (location instanceof Location.H2) {
      // H2 saves its tables and its undo log one after another. Saved from another thread in the
      // middle of a transaction, they can disagree after a crash. WRITE_DELAY=0 has no such thread.
      config.setJdbcUrl(
          location.url() + ";IFEXISTS=TRUE;WRITE_DELAY=0;RETENTION_TIME=5000;CACHE_SIZE=131072");
    } else {
      config.setJdbcUrl(location.url());
      // A server whose machine dies in its turn must not hold up the others for long.
      config.setConnectionInitSql(
          "SET idle_in_transaction_session_timeout = '60s'; SET synchronous_commit = on");
    }
    pool = new HikariDataSource(config);
    jdbi = Jdbi.create(pool);
    jdbi.getConfig(SqlStatements.class).setTemplateEngine(TemplateEngine.NOP);
  }

  <T> T read(Function<Handle, T> query) {
    try {
      return jdbi.withHandle(query::apply);
    } catch (JdbiException e) {
      throw Unavailable.of(e);
    }
  }

  <T> T write(Function<Handle, T> change) {
    checkRoom();
    turn.lock();
    try (Handle handle = jdbi.open()) {
      T result =
          handle.inTransaction(
              transaction -> {
                Sql.takeTurn(transaction);
                return change.apply(transaction);
              });
      sync(handle);
      return result;
    } catch (JdbiException | Unavailable e) {
      failures.incrementAndGet();
      pool.getHikariPoolMXBean().softEvictConnections();
      throw e instanceof JdbiException failure ? Unavailable.of(failure) : e;
    } finally {
      turn.unlock();
    }
  }

  void change(Consumer<Handle> change) {
    write(
        handle -> {
          change.accept(handle);
          return true;
        });
  }

  /**
   * Rises with each write that fails. H2 may then lose what was read, and give its ids out again.
   */
  int failures() {
    return failures.get();
  }

  /** H2 closes when a write fails. Stopping short of that keeps the pages up on a full disk. */
  void checkRoom() {
    if (location instanceof Location.H2 h2
        && h2.folder().toFile().getUsableSpace() < reserveBytes) {
      throw new Unavailable("the server's disk is full");
    }
  }

  /** H2's commit leaves the data in memory. PostgreSQL's does not. */
  private void sync(Handle handle) {
    if (location instanceof Location.H2) {
      H2File.sync(handle);
    }
  }

  /** Keeps H2's file from growing, where there is room to. */
  void tidy() {
    if (!(location instanceof Location.H2 h2)
        || h2.folder().toFile().getUsableSpace() < reserveBytes + H2File.TIDY_BYTES) {
      return;
    }
    turn.lock();
    try {
      jdbi.useHandle(H2File::tidy);
    } finally {
      turn.unlock();
    }
  }

  Connection connection() throws SQLException {
    return pool.getConnection();
  }

  @Override
  public void close() {
    pool.close();
  }
}
