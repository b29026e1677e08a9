package stackprint.internal.model.activity;

import java.util.EnumSet;

/** What a process of a program with no peers is doing. The history stores these names. */
public enum ProgramWait {
  COMPUTING("computing"),
  TIMER("sleeping on a timer"),
  /** Its code speaks of a lock file that is there, and that is older than the process. */
  OLD_LOCK_FILE("sleeping on a timer"),
  CHILD("waiting for a child process"),
  /** Python's multiprocessing.Pool, or an executor. */
  POOL("waiting for the results of a pool"),
  LOCK("waiting for a lock, a queue or a thread"),
  /** As for a lock, but another of its threads waits for something else, and may end the wait. */
  THREAD("waiting for another of its threads"),
  FILE_LOCK("waiting for a file lock"),
  PIPE_READ("waiting to read from a pipe or queue"),
  PIPE_WRITE("blocked writing to a full pipe"),
  /** That of Python's multiprocessing.Queue, which a thread of its own feeds. */
  QUEUE_WRITE("blocked writing to a queue's full pipe"),
  FIFO("waiting for the other end of a named pipe"),
  STDIN("waiting for standard input"),
  SOCKET("waiting on a socket"),
  FILE_SYSTEM("blocked on a file system"),
  PAUSED("paused by a signal or a debugger"),
  OTHER("waiting");

  private final String words;

  ProgramWait(String words) {
    this.words = words;
  }

  /** Whether the cause is likely to lie with another of the program's processes. */
  public boolean dependsOnAnother() {
    return EnumSet.of(CHILD, POOL, LOCK, THREAD, PIPE_READ, OTHER).contains(this);
  }

  /** What follows "it is". */
  public String words() {
    return words;
  }
}
