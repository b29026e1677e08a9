package stackprint.internal.client;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import stackprint.internal.config.TypedFile;
import stackprint.internal.model.BadInput;

/** TLS that trusts a site's own certificates. */
final class Trust {
  private Trust() {}

  static SSLSocketFactory only(Path pem) {
    try {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      InputStream in = new ByteArrayInputStream(TypedFile.bytes(pem, TypedFile.MAX_BYTES));
      for (Certificate trusted : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        store.setCertificateEntry("ca" + store.size(), trusted);
      }
      if (store.size() == 0) {
        throw new BadInput(pem + ": it holds no PEM certificate");
      }
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(store);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context.getSocketFactory();
    } catch (GeneralSecurityException | IOException e) {
      throw new BadInput(pem + ": it holds no PEM certificate");
    }
  }
}
