package stackprint.lab;

import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import java.nio.file.Path;
import java.util.Map;
import stackprint.testing.Needs;

/** The chromium on PATH, with no window. */
public final class Browser implements AutoCloseable {
  private final Playwright playwright;
  private final com.microsoft.playwright.Browser chromium;

  public Browser() {
    Path program = Needs.program("chromium");
    playwright =
        Playwright.create(
            new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
    chromium =
        playwright.chromium().launch(new BrowserType.LaunchOptions().setExecutablePath(program));
  }

  /** A tab of a desktop's size, once it has loaded the address. */
  public Page open(String address) {
    Page page =
        chromium.newPage(
            new com.microsoft.playwright.Browser.NewPageOptions().setViewportSize(1280, 860));
    page.navigate(address);
    return page;
  }

  @Override
  public void close() {
    playwright.close();
  }
}
