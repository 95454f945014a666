<?xml version="1.0" encoding="UTF-8"?>
<Configuration>
  <Appenders>
    <File name="log" fileName="${sys:storm.log.dir}/worker-${sys:worker.port}.log">
      <PatternLayout pattern="%d{HH:mm:ss.SSS} %p %c{1} %m%n"/>
    </File>
  </Appenders>
  <Loggers>
    <Root level="info">
      <AppenderRef ref="log"/>
    </Root>
  </Loggers>
</Configuration>
