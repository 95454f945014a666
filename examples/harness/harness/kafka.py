"""A Kafka broker that is its own KRaft controller."""

import os
from collections.abc import Iterable
from pathlib import Path

from confluent_kafka import KafkaError, Message, Producer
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

    def create(self, topic: str) -> None:
        """Makes a topic of one partition, so that a message's offset is its number."""
        self._child.wait_until(lambda: listening(self._port))
        admin = AdminClient({"bootstrap.servers": self.address, "log_level": 3})
        admin.create_topics([NewTopic(topic, 1, 1)])[topic].result(TIMEOUT_SECONDS)

    def append(self, topic: str, messages: Iterable[str]) -> None:
        """Returns when the broker has every message, once and in order."""
        errors: list[KafkaError] = []

        def failed(error: KafkaError, _: Message) -> None:
            errors.append(error)

        producer = Producer(
            {
                "bootstrap.servers": self.address,
                "enable.idempotence": True,
                "delivery.report.only.error": True,
                "on_delivery": failed,
                "queue.buffering.max.messages": 0,
                "log_level": 3,
            }
        )
        for message in messages:
            producer.produce(topic, message, partition=0)
        if producer.flush(TIMEOUT_SECONDS) or errors:
            cause = errors[0].str() if errors else f"no answer in {TIMEOUT_SECONDS} s"
            raise ExampleError(f"Kafka did not take all of {topic}: {cause}")
