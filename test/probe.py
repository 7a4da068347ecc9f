"""A real rclpy node in the test's own process, to watch and feed the graph."""

import threading
import time

import rclpy
from processes import wait_until
from rclpy.executors import SingleThreadedExecutor


class Probe:
    def __init__(self):
        self._context = rclpy.Context()
        rclpy.init(context=self._context)
        self.node = rclpy.create_node("probe", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._running = True
        self._thread = threading.Thread(target=self._spin)
        self._thread.start()

    def _spin(self):
        while self._running:
            self._executor.spin_once(0.02)

    def listen(self, kind, topic, qos=100):
        """A list that fills with (arrival time, message)."""
        heard = []
        self.node.create_subscription(
            kind, topic, lambda m: heard.append((time.monotonic(), m)), qos
        )
        return heard

    def call(self, kind, service, **request):
        client = self.node.create_client(kind, service)
        assert client.wait_for_service(30), f"no service {service}"
        future = client.call_async(kind.Request(**request))
        wait_until(future.done, 30)
        return future.result()

    def close(self):
        self._running = False
        self._thread.join()
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)
