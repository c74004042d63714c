// Heat spreads through a plate whose opposite edges are joined. Each rank owns a tile of a Cartesian grid, and swaps
// its borders with four neighbours at every step. Rank 0 draws the plate, and checks it against a serial run.
//
//     mpicc heat.c -lm -o heat && mpiexec -n 4 ./heat
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { rows = 44, columns = 152, frames = 3 };
enum { down, across, axes };

/// The whole plate, inside a border of ghost cells. For brevity every rank has one, and works on its own tile of it.
typedef double Plate[rows + 2][columns + 2];

typedef struct {
    int first[axes];
    int size[axes];
} Tile;

static const Tile whole = {{1, 1}, {rows, columns}};

static Tile tile_of(MPI_Comm grid, int rank) {
    int shape[axes], periodic[axes], place[axes];
    MPI_Cart_get(grid, axes, shape, periodic, place);
    MPI_Cart_coords(grid, rank, axes, place);
    Tile tile;
    for (int axis = 0; axis < axes; axis++) {
        tile.first[axis] = 1 + whole.size[axis] * place[axis] / shape[axis];
        tile.size[axis] = 1 + whole.size[axis] * (place[axis] + 1) / shape[axis] - tile.first[axis];
    }
    return tile;
}

static double* corner_of(Plate plate, Tile tile) {
    return &plate[tile.first[down]][tile.first[across]];
}

static MPI_Datatype block_type(int height, int width) {
    MPI_Datatype type;
    MPI_Type_vector(height, width, columns + 2, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

static void heat_letters(Plate plate, Tile tile) {
    // clang-format off
    static const char* const letters[] = {"##### #   # ##### ##### ###",
                                          "  #   #   #   #     #    # ",
                                          "  #   #   #   #     #    # ",
                                          "  #   #   #   #     #    # ",
                                          "  #    ###    #     #   ###"};
    // clang-format on
    for (int y = tile.first[down]; y < tile.first[down] + tile.size[down]; y++)
        for (int x = tile.first[across]; x < tile.first[across] + tile.size[across]; x++) {
            const bool in_word = y >= 9 && y < 9 + 5 * 6 && x >= 9 && x < 9 + 27 * 5;
            plate[y][x] = in_word && letters[(y - 9) / 6][(x - 9) / 5] == '#' ? 100 : 0;
        }
}

/// Fills the cells round the tile with the neighbours' edges.
static void swap_borders(Plate plate, Tile tile, MPI_Comm grid, const MPI_Datatype edge[axes]) {
    double* first = corner_of(plate, tile);
    for (int axis = 0; axis < axes; axis++) {
        const long stride = axis == down ? columns + 2 : 1;
        double* last = first + (tile.size[axis] - 1) * stride;
        int before, after;
        MPI_Cart_shift(grid, axis, 1, &before, &after);
        MPI_Sendrecv(last, 1, edge[axis], after, 0, first - stride, 1, edge[axis], before, 0, grid, MPI_STATUS_IGNORE);
        MPI_Sendrecv(first, 1, edge[axis], before, 1, last + stride, 1, edge[axis], after, 1, grid, MPI_STATUS_IGNORE);
    }
}

/// What swap_borders does, without MPI.
static void wrap_borders(Plate plate) {
    memcpy(plate[0], plate[rows], sizeof plate[0]);
    memcpy(plate[rows + 1], plate[1], sizeof plate[0]);
    for (int y = 1; y <= rows; y++) {
        plate[y][0] = plate[y][columns];
        plate[y][columns + 1] = plate[y][1];
    }
}

static void diffuse(Plate plate, Tile tile) {
    static Plate old;
    memcpy(old, plate, sizeof old);
    for (int y = tile.first[down]; y < tile.first[down] + tile.size[down]; y++)
        for (int x = tile.first[across]; x < tile.first[across] + tile.size[across]; x++)
            plate[y][x] = (old[y][x] + old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1]) / 5;
}

static double total_heat(Plate plate, Tile tile, MPI_Comm grid) {
    double heat = 0;
    for (int y = tile.first[down]; y < tile.first[down] + tile.size[down]; y++)
        for (int x = tile.first[across]; x < tile.first[across] + tile.size[across]; x++)
            heat += plate[y][x];
    MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, grid);
    return heat;
}

/// Brings every tile into rank 0's plate.
static void collect(Plate plate, MPI_Comm grid, int rank, int size) {
    for (int owner = 1; owner < size; owner++) {
        const Tile tile = tile_of(grid, owner);
        MPI_Datatype type = block_type(tile.size[down], tile.size[across]);
        if (rank == owner)
            MPI_Send(corner_of(plate, tile), 1, type, 0, 2, grid);
        else if (rank == 0)
            MPI_Recv(corner_of(plate, tile), 1, type, owner, 2, grid, MPI_STATUS_IGNORE);
        MPI_Type_free(&type);
    }
}

static void draw(Plate plate, int step) {
    printf("\nstep %d\n", step);
    for (int y = 3; y <= rows; y += 4) {
        for (int x = 1; x <= columns; x += 2)
            putchar(" .:-=+*#%@"[(int)(plate[y][x] / 10.1)]);
        putchar('\n');
    }
}

static int count_differences(Plate plate, Plate serial) {
    int count = 0;
    for (int y = 1; y <= rows; y++)
        for (int x = 1; x <= columns; x++)
            count += plate[y][x] != serial[y][x];
    return count;
}

/// Returns whether the result is right.
static bool simulate(MPI_Comm grid) {
    static const int frame_step[frames] = {1, 15, 150};
    static Plate plate, serial;
    int rank, size, wrong_cells = 0;
    MPI_Comm_rank(grid, &rank);
    MPI_Comm_size(grid, &size);
    const Tile tile = tile_of(grid, rank);
    MPI_Datatype edge[axes] = {block_type(1, tile.size[across]), block_type(tile.size[down], 1)};
    heat_letters(plate, tile);
    heat_letters(serial, whole);
    const double heat_before = total_heat(plate, tile, grid);

    for (int frame = 0, step = 0; frame < frames; frame++) {
        for (; step < frame_step[frame]; step++) {
            swap_borders(plate, tile, grid, edge);
            diffuse(plate, tile);
            if (rank == 0) {
                wrap_borders(serial);
                diffuse(serial, whole);
            }
        }
        collect(plate, grid, rank, size);
        if (rank == 0) {
            draw(plate, step);
            wrong_cells += count_differences(plate, serial);
        }
    }

    const double heat_after = total_heat(plate, tile, grid);
    const bool right = wrong_cells == 0 && fabs(heat_after - heat_before) < 1e-9 * heat_before;
    if (rank == 0)
        printf("\n%s: %d cells differ from a serial run; the total heat was %.3f and is %.3f\n",
               right ? "Correct" : "WRONG", wrong_cells, heat_before, heat_after);
    MPI_Type_free(&edge[down]);
    MPI_Type_free(&edge[across]);
    return right;
}

int main(int argc, char** argv) {
    int rank, size, length, shape[axes] = {0, 0}, periodic[axes] = {true, true};
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Get_library_version(library, &length);
    MPI_Dims_create(size, axes, shape);
    if (rank == 0)
        printf("Heat on a grid of %d x %d ranks, with %.*s\n", shape[down], shape[across], (int)strcspn(library, "\n"),
               library);

    bool right = false;
    if (shape[down] <= rows) {
        MPI_Comm grid;
        MPI_Cart_create(MPI_COMM_WORLD, axes, shape, periodic, false, &grid);
        right = simulate(grid);
        MPI_Comm_free(&grid);
    } else if (rank == 0) {
        fprintf(stderr, "The plate has only %d rows to share out: choose another number of ranks\n", rows);
    }
    MPI_Finalize();
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
