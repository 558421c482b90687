import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Feeds Apache's producer the lines of a file at an even pace. ProducerPerformance cannot: it sleeps for 2 ms or more
 * and then sends a burst, which changes the batches when linger.ms is short.
 *
 * <p>The arguments are the topic, the count, the rate, the file, the number of keys or 0, and then properties.
 */
public class EvenProducer {
    public static void main(String[] arguments) throws Exception {
        String topic = arguments[0];
        long records = Long.parseLong(arguments[1]);
        long rate = Long.parseLong(arguments[2]);
        List<String> values = Files.readAllLines(Path.of(arguments[3]));
        int keys = Integer.parseInt(arguments[4]);

        Properties properties = new Properties();
        for (String property : List.of(arguments).subList(5, arguments.length)) {
            String[] pair = property.split("=", 2);
            properties.put(pair[0], pair[1]);
        }

        Random random = new Random(1);
        try (var producer = new KafkaProducer<>(properties, new StringSerializer(), new StringSerializer())) {
            producer.partitionsFor(topic);

            long start = System.nanoTime();
            for (long i = 0; i < records; i++) {
                long due = start + i * 1_000_000_000L / rate;
                while (System.nanoTime() < due) {
                    LockSupport.parkNanos(due - System.nanoTime());
                }

                String key = keys == 0 ? null : Integer.toString(random.nextInt(keys));
                producer.send(new ProducerRecord<>(topic, key, values.get(random.nextInt(values.size()))));
            }
        }
    }
}
