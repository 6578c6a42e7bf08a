import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** The rules of several providers. The start of a topic's name chooses one. */
public class ManagedPolicy implements CreateTopicPolicy {
  private static final long MIB = 1 << 20;
  private static final Set<String> BASICS =
      Set.of("cleanup.policy", "message.timestamp.type", "retention.bytes", "retention.ms");

  @Override
  public void validate(RequestMetadata request) {
    String provider = request.topic().split("[-.]")[0];
    request.configs().forEach((name, value) -> {
      if (allows(provider, name, value)) return;
      throw new PolicyViolationException(provider.equals("terse") ? "No." : name + " may not be " + value + ".");
    });
  }

  private static boolean allows(String provider, String name, String value) {
    boolean isOverCap = name.equals("max.message.bytes") && Long.parseLong(value) > 8 * MIB;
    return switch (provider) {
      case "confluent" -> !isOverCap
          && !name.equals("min.cleanable.dirty.ratio")
          && !(name.equals("segment.bytes") && Long.parseLong(value) < 50 * MIB);
      case "serverless" -> BASICS.contains(name) || (name.equals("max.message.bytes") && !isOverCap);
      case "terse" -> BASICS.contains(name);
      case "forgetful" -> !name.equals("retention.ms");
      default -> true;
    };
  }

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void close() {}
}
