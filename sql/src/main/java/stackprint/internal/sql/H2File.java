package stackprint.internal.sql;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.SQLException;
import org.h2.engine.SessionLocal;
import org.h2.jdbc.JdbcConnection;
import org.h2.mvstore.MVStore;
import org.h2.mvstore.MVStoreException;
import org.h2.mvstore.RandomAccessStore;
import org.jdbi.v3.core.Handle;

/** What H2's file needs and its SQL does not offer. Call it in the writers' turn. */
final class H2File {
  static final int TIDY_BYTES = 4 << 20;

  private static final int FILL_PERCENT = 50;
  private static final Method WRITE_HEADER = headerWriter();

  private H2File() {}

  private static Method headerWriter() {
    try {
      Method method = RandomAccessStore.class.getDeclaredMethod("writeStoreHeader");
      method.setAccessible(true);
      return method;
    } catch (NoSuchMethodException e) {
      throw new LinkageError("this release of H2 writes its file's header in another way", e);
    }
  }

  /**
   * Puts all that is committed on disk, where a recovery will find it. CHECKPOINT SYNC is not
   * enough: H2 2.5 names its newest chunk in the file's header only now and then, and once it
   * reuses space, its recovery can miss the chunks that came since.
   */
  static void sync(Handle handle) {
    handle.execute("CHECKPOINT");
    MVStore store = store(handle);
    try {
      store.executeFilestoreOperation(() -> writeHeader(store));
      store.sync();
    } catch (MVStoreException e) {
      throw new Unavailable("the history cannot be written: " + e.getMessage());
    }
  }

  private static void writeHeader(MVStore store) {
    try {
      WRITE_HEADER.invoke(store.getFileStore());
    } catch (IllegalAccessException | InvocationTargetException e) {
      throw new Unavailable("the history cannot be written: " + e.getCause());
    }
  }

  /** Does a little of what H2's own thread would: moves live pages out of half-empty chunks. */
  static void tidy(Handle handle) {
    if (store(handle).compact(FILL_PERCENT, TIDY_BYTES)) {
      sync(handle);
    }
  }

  private static MVStore store(Handle handle) {
    try {
      SessionLocal session =
          (SessionLocal) handle.getConnection().unwrap(JdbcConnection.class).getSession();
      return session.getDatabase().getStore().getMvStore();
    } catch (SQLException e) {
      throw new Unavailable(Unavailable.cause(e));
    }
  }
}
