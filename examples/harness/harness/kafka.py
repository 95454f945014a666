"""A Kafka broker that is its own KRaft controller."""

import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

from confluent_kafka import Consumer, KafkaError, Message, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from harness import maven
from harness.children import Children
from harness.errors import ExampleError
from harness.ports import LOOPBACK, free_ports, listening

JARS = ["org.apache.kafka:kafka_2.13:4.1.2", "org.slf4j:slf4j-simple:1.7.36"]
CLUSTER_ID = "phost-example-clusterA"  # any 16 bytes in Base64
TIMEOUT_SECONDS = 120


class Kafka:
    """Returns while the broker starts; the first topic waits for it."""

    def __init__(self, children: Children) -> None:
        self._port, controller = free_ports(2)
        self.address = f"{LOOPBACK}:{self._port}"
        self._client: dict[str, Any] = {"bootstrap.servers": self.address, "log_level": 2}
        self._consumers: dict[str, Consumer] = {}
        self._errors: list[KafkaError] = []
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{LOOPBACK}:{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{LOOPBACK}:{controller}",
            "log.dirs": children.folder / "kafka",
            "log.cleaner.enable": "false",
            "auto.create.topics.enable": "false",
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
        }
        config = children.folder / "kafka.properties"
        config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        java: list[str | Path] = [
            Path(os.environ["JAVA_HOME"], "bin", "java") if os.getenv("JAVA_HOME") else "java",
            # The optimizing compiler would take cores from the engine that is being timed.
            *("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m"),
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            *("-cp", os.pathsep.join(map(str, maven.fetch(children, JARS)))),
        ]
        storage = ["kafka.tools.StorageTool", "format", "--cluster-id", CLUSTER_ID]
        children.run("kafka", [*java, *storage, "--config", config])
        self._child = children.start("kafka", [*java, "kafka.Kafka", config])

    @cached_property
    def _admin(self) -> AdminClient:
        self._child.wait_until(lambda: listening(self._port))
        return AdminClient(self._client)

    def create(self, topic: str, partitions: int = 1) -> None:
        """Makes a topic. With one partition, a message's offset is its number."""
        self._admin.create_topics([NewTopic(topic, partitions, 1)])[topic].result(TIMEOUT_SECONDS)

    def committed(self, group: str, topic: str, partitions: int) -> int:
        """Returns the sum of a consumer group's offsets, without joining the group."""
        # The admin client can do this too, but crashes if the group coordinator is still starting.
        if group not in self._consumers:
            self._consumers[group] = self._consumer(group)
        asked = [TopicPartition(topic, partition) for partition in range(partitions)]
        offsets = self._consumers[group].committed(asked, TIMEOUT_SECONDS)
        return sum(max(0, partition.offset) for partition in offsets)

    def _consumer(self, group: str) -> Consumer:
        return Consumer({**self._client, "group.id": group, "enable.auto.commit": False})

    def producer(self, settings: Mapping[str, Any] = {}) -> Producer:
        """Returns one that writes each message once and in order."""
        return Producer({**self._client, "enable.idempotence": True, **settings})

    def read(self, topic: str) -> list[bytes]:
        """Returns what a topic of one partition holds now."""
        with closing(self._consumer("harness")) as consumer:
            partition = TopicPartition(topic, 0, 0)
            _, count = consumer.get_watermark_offsets(partition, TIMEOUT_SECONDS)
            consumer.assign([partition])
            messages: list[Message] = []
            while (missing := count - len(messages)) > 0:
                batch = consumer.consume(min(missing, 10_000), TIMEOUT_SECONDS)
                if not batch or any(message.error() for message in batch):
                    raise ExampleError(f"Kafka did not give all of {topic}")
                messages += batch
        return [message.value() or b"" for message in messages]

    @cached_property
    def _appender(self) -> Producer:
        """A new producer takes half a second to get its id."""

        def failed(error: KafkaError, _: Message) -> None:
            self._errors.append(error)

        settings = {"delivery.report.only.error": True, "queue.buffering.max.messages": 0}
        return self.producer({**settings, "on_delivery": failed})

    def append(self, topic: str, messages: Iterable[str], partitions: int = 1) -> None:
        """Deals messages to the partitions. Returns when the broker has each, once and in order."""
        for i, message in enumerate(messages):
            self._appender.produce(topic, message, partition=i % partitions)
        if self._appender.flush(TIMEOUT_SECONDS) or self._errors:
            cause = self._errors[0].str() if self._errors else f"no answer in {TIMEOUT_SECONDS} s"
            raise ExampleError(f"Kafka did not take all of {topic}: {cause}")
