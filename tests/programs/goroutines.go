package main

import "fmt"

//go:noinline
func leaf(n int) (sum int) {
	for i := 0; i < n; i++ {
		sum += i * i % 7
	}
	return
}

//go:noinline
func worker(done chan int) {
	done <- leaf(200000000)
}

func main() {
	done := make(chan int)
	go worker(done)
	fmt.Println(<-done)
}
