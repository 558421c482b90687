// This is the least that a program can do with librdkafka's producer, for `make bench`:
//
//     produce ADDRESS TOPIC RECORDS PAYLOAD-FILE KEY-RANGE CODEC
//
// It sends the file's lines in turn, without copying them. A key range of 0 means no keys.

#include <librdkafka/rdkafka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static char values[4 << 20];
static char error[512];
static long failed;

static void fail(const char *why) {
	fprintf(stderr, "%s\n", why);
	exit(1);
}

static void set(rd_kafka_conf_t *conf, const char *name, const char *value) {
	if (rd_kafka_conf_set(conf, name, value, error, sizeof error) != RD_KAFKA_CONF_OK)
		fail(error);
}

// With delivery.report.only.error, only a failed record is reported.
static void on_report(rd_kafka_t *producer, const rd_kafka_message_t *message, void *opaque) { failed++; }

static rd_kafka_t *open_producer(const char *address, const char *codec) {
	rd_kafka_conf_t *conf = rd_kafka_conf_new();
	set(conf, "bootstrap.servers", address);
	set(conf, "acks", "1");
	set(conf, "batch.size", "16384");
	set(conf, "compression.type", codec);
	set(conf, "partitioner", "murmur2_random");
	set(conf, "queue.buffering.max.kbytes", "32768");
	set(conf, "delivery.report.only.error", "true");
	rd_kafka_conf_set_dr_msg_cb(conf, on_report);

	rd_kafka_t *producer = rd_kafka_new(RD_KAFKA_PRODUCER, conf, error, sizeof error);
	if (producer == NULL)
		fail(error);
	return producer;
}

static double now(void) {
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int count, char **arguments) {
	if (count != 7)
		fail("usage: produce ADDRESS TOPIC RECORDS PAYLOAD-FILE KEY-RANGE CODEC");
	long records = atol(arguments[3]);
	long keys = atol(arguments[5]);

	// The lines are all of one length.
	FILE *file = fopen(arguments[4], "rb");
	if (file == NULL)
		fail("cannot open the payload file");
	size_t bytes = fread(values, 1, sizeof values - 1, file);
	size_t size = strcspn(values, "\n");
	size_t lines = bytes / (size + 1);
	if (lines == 0)
		fail("the payload file has no line");

	rd_kafka_t *producer = open_producer(arguments[1], arguments[6]);
	rd_kafka_topic_t *topic = rd_kafka_topic_new(producer, arguments[2], NULL);

	// Loading the metadata first keeps it out of the rate.
	const struct rd_kafka_metadata *metadata;
	if (rd_kafka_metadata(producer, 0, topic, &metadata, 30000) != RD_KAFKA_RESP_ERR_NO_ERROR)
		fail("cannot load the topic's metadata");
	rd_kafka_metadata_destroy(metadata);

	double began = now();
	for (long i = 0; i < records; i++) {
		char key[24];
		size_t key_size = keys > 0 ? snprintf(key, sizeof key, "%ld", random() % keys) : 0;
		char *value = values + i % lines * (size + 1);

		while (rd_kafka_produce(topic, RD_KAFKA_PARTITION_UA, 0, value, size, keys > 0 ? key : NULL, key_size, NULL) != 0) {
			if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL)
				fail(rd_kafka_err2str(rd_kafka_last_error()));
			rd_kafka_poll(producer, 1);
		}
	}

	if (rd_kafka_flush(producer, 60000) != RD_KAFKA_RESP_ERR_NO_ERROR || failed > 0)
		fail("not every record was acknowledged");
	printf("%ld records sent, %f records/sec and no 99.9th.\n", records, records / (now() - began));

	rd_kafka_topic_destroy(topic);
	rd_kafka_destroy(producer);
	return 0;
}
