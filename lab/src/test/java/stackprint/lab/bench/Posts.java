package stackprint.lab.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Posts reports over loopback, each on a new connection, from one thread that costs little. */
final class Posts {
  private static final Pattern RETRY_AFTER = Pattern.compile("Retry-After: (\\d+)");

  private record Post(byte[] request, ByteBuffer unsent, ByteBuffer answer) {
    Post(byte[] request) {
      this(request, ByteBuffer.wrap(request), ByteBuffer.allocate(1024));
    }
  }

  private record Retry(long due, byte[] request) {}

  private final InetSocketAddress server;
  private final String token;
  private final Deque<Retry> retries = new ArrayDeque<>();
  private int open;
  private long stored;
  private long retried;
  private long lastStored = System.nanoTime();

  Posts(int port, String token) {
    server = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    this.token = token;
  }

  /** How many posts had to be made again, as a node's spool would. */
  long retried() {
    return retried;
  }

  /** Sends bodies, so many at a time, until there are no more. Returns how many got 200. */
  long send(Iterator<String> bodies, int atOnce) throws IOException {
    stored = 0;
    try (Selector selector = Selector.open()) {
      while (open > 0 || !retries.isEmpty() || bodies.hasNext()) {
        while (!retries.isEmpty() && retries.peek().due() - System.nanoTime() <= 0) {
          begin(selector, retries.poll().request());
        }
        for (int burst = 0; burst < 256 && open < atOnce && bodies.hasNext(); burst++) {
          begin(selector, request(bodies.next()));
        }
        if (open < atOnce && bodies.hasNext()) {
          selector.selectNow(this::advance);
        } else {
          selector.select(this::advance, 50);
        }
      }
    }
    return stored;
  }

  private byte[] request(String body) {
    return ("POST /api/v1/reports HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAuthorization: Bearer "
            + token
            + "\r\nContent-Type: application/json\r\nContent-Length: "
            + body.length()
            + "\r\n\r\n"
            + body)
        .getBytes(UTF_8);
  }

  private void begin(Selector selector, byte[] request) throws IOException {
    SocketChannel channel = SocketChannel.open();
    channel.configureBlocking(false).register(selector, SelectionKey.OP_CONNECT, new Post(request));
    open++;
    if (channel.connect(server)) {
      advance(channel.keyFor(selector));
    }
  }

  private void advance(SelectionKey key) {
    SocketChannel channel = (SocketChannel) key.channel();
    Post post = (Post) key.attachment();
    try {
      if (post.unsent().hasRemaining()) {
        channel.finishConnect();
        channel.write(post.unsent());
        key.interestOps(
            post.unsent().hasRemaining() ? SelectionKey.OP_WRITE : SelectionKey.OP_READ);
      } else if (channel.read(post.answer()) < 0 || !post.answer().hasRemaining()) {
        finish(channel, post);
      }
    } catch (IOException e) {
      finish(channel, post);
    }
  }

  private void finish(SocketChannel channel, Post post) {
    try {
      channel.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    open--;
    String answer = new String(post.answer().array(), 0, post.answer().position(), UTF_8);
    if (answer.startsWith("HTTP/1.1 200") && !answer.contains("\"missing\":[\"")) {
      stored++;
      lastStored = System.nanoTime();
    } else if ((answer.isEmpty() || answer.startsWith("HTTP/1.1 503"))
        && System.nanoTime() - lastStored < TimeUnit.MINUTES.toNanos(1)) {
      retried++;
      Matcher wait = RETRY_AFTER.matcher(answer);
      retries.add(
          new Retry(
              System.nanoTime()
                  + TimeUnit.SECONDS.toNanos(wait.find() ? Long.parseLong(wait.group(1)) : 1),
              post.request()));
    } else {
      throw new AssertionError("the server answered: " + answer);
    }
  }
}
