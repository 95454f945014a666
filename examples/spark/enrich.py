"""An ordinary PySpark job, with no code for phost: it adds each order's customer, and totals them.

usage: spark-submit enrich.py KAFKA_ADDRESS FOLDER
"""

import sys

from pyspark.sql import DataFrame, SparkSession

address, folder = sys.argv[1:]
spark = SparkSession.builder.appName("shop").getOrCreate()

names = ["id as customer", "md5(string(id)) as name", "id % 50 as region"]
spark.range(400_000).selectExpr(*names).write.parquet(f"{folder}/customers")
customers = spark.read.parquet(f"{folder}/customers")


def totals(orders: DataFrame, _: int) -> None:
    spent = orders.join(customers, "customer").groupBy("region", "name").sum("amount")
    spent.write.mode("append").csv(f"{folder}/totals")


options = {"subscribe": "orders", "startingOffsets": "earliest", "maxOffsetsPerTrigger": "500"}
(
    spark.readStream.format("kafka")
    .options(**options, **{"kafka.bootstrap.servers": address})
    .load()
    .selectExpr("from_csv(string(value), 'customer long, amount long') as order")
    .select("order.*")
    .writeStream.queryName("totals")
    .option("checkpointLocation", f"{folder}/checkpoint")
    .foreachBatch(totals)
    .trigger(availableNow=True)
    .start()
    .awaitTermination()
)
