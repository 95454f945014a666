<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>phost</groupId>
    <artifactId>phost-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>phost-storm</artifactId>
  <description>Lets phost schedule Storm's executors.</description>

  <dependencies>
    <dependency>
      <groupId>phost</groupId>
      <artifactId>phost-client</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.storm</groupId>
      <artifactId>storm-server</artifactId>
      <version>2.8.3</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <!-- Without it, the compiler warns about the classes of ZooKeeper's server. -->
      <groupId>com.github.spotbugs</groupId>
      <artifactId>spotbugs-annotations</artifactId>
      <version>4.8.6</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>phost-storm</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- The tests are too short for the second JIT. ZooKeeper would wait for DNS. -->
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC
            -Djdk.net.hosts.file=src/test/resources/hosts</argLine>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <artifactSet>
                <includes>
                  <include>phost:phost-client</include>
                </includes>
              </artifactSet>
              <filters>
                <filter>
                  <artifact>phost:phost-client</artifact>
                  <excludes>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                  </excludes>
                </filter>
              </filters>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
