// A small shop, written for the tests. It loads a component on demand, fetches its data in two rounds, and has a
// route in the address's fragment.
const { createApp, defineAsyncComponent } = Vue;
const get = path => fetch(path).then(response => response.json());

const Catalogue = {
  components: { Delivery: defineAsyncComponent(() => import('/delivery.js')) },
  async setup() {
    const { title, about, list } = await get('/api/shop');
    document.title = title;
    return { title, about, trees: await get(list) };
  },
  template: `
    <h1>{{ title }}</h1>
    <p>{{ about }}</p>
    <p v-show="false">Staff only: the safe is behind the calendar.</p>
    <table>
      <thead><tr><th>Variety</th><th>Row</th><th>Price</th></tr></thead>
      <tbody>
        <tr v-for="tree in trees" :key="tree.row">
          <td><a :href="'#/row/' + tree.row">{{ tree.name }}</a></td><td>{{ tree.row }}</td><td>£{{ tree.price }}</td>
        </tr>
      </tbody>
    </table>
    <Delivery />`,
};

createApp({
  components: { Catalogue },
  data: () => ({ row: location.hash.match(/^#\/row\/(\d+)/)?.[1] }),
  template: `
    <nav><a href="#/">Trees</a><a href="#/basket">Basket</a></nav>
    <main>
      <p v-if="row">You are looking at row {{ row }} of the nursery, which is watered every second day.</p>
      <Suspense><Catalogue /><template #fallback><p class="spinner">Loading…</p></template></Suspense>
    </main>`,
}).mount('#app');
